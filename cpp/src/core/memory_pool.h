// Host memory is recycled, so that a steady training step asks the system for nothing.
#pragma once

#include "rushlight/types.h"

namespace rushlight::memory_pool {

/// A block aligned to a cache line. Throws std::bad_alloc.
void* acquire(Index bytes);

/// `bytes` is what the block was acquired with.
void release(void* block, Index bytes) noexcept;

}  // namespace rushlight::memory_pool
