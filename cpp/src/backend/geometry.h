// What kernel arguments mean, worked out once for every backend and instruction set.
#pragma once

#include "backend/kernels.h"

namespace rushlight {

/// The same loop with as few axes as possible, but at least two. The last axis is the result's
/// innermost. If an input runs along another axis, that one comes just before it.
Loop simplify(const Loop& loop);

/// The inputs first, first + dilation, ... of one pooled output.
struct Window {
  Index first, count;
  Index first_tap;     ///< which tap of the kernel `first` is
  Index padded_count;  ///< also counts cells in the padding
};

/// Fills in one window per output.
void list_windows(const PoolAxis& axis, Window* windows);

// The errors that only a kernel can find.
[[noreturn]] void reject_label(const char* op, Index label, Index classes);
[[noreturn]] void reject_index(const char* op, Index index, Index size);

}  // namespace rushlight
