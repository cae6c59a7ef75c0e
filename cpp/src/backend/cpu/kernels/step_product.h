// The product of a recurrence's step, which is too short for the planning that matmul() does.
#pragma once

#include "backend/cpu/kernels/product.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

/// Writes those panels of one product, which has a packed weight of at least kLanes columns, a left
/// operand that runs along the depth, and no bias. A row's bits do not depend on the other rows.
void multiply_panels(const MatmulArgs& args, const Panels& panels, Range share, bool last_first);

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
