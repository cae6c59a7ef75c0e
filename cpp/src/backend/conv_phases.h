// Along one axis, the targets of a convolution fall into phases, within which all read the same
// pattern. A convolution has one. Its transpose has one for each residue of the stride, so that no
// inserted zero is multiplied.
#pragma once

#include "backend/kernels.h"

namespace rushlight {

/// For i < count and j < taps, target first + i * step reads source
/// origin + i * source_step + j * pitch, through tap first_tap + j * tap_step.
struct ConvPhase {
  Index first, step, count;
  Index origin, source_step, pitch;  ///< the pitch of a transpose is negative
  Index first_tap, tap_step, taps;
};

/// The phases start at the targets 0, 1, ... below this.
Index conv_phase_count(const Sweep& sweep, bool transposed);

/// The phase of target `first`, from that target on.
ConvPhase conv_phase(const Sweep& sweep, bool transposed, Index first);

}  // namespace rushlight
