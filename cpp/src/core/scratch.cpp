#include "core/scratch.h"

#include <cstddef>
#include <new>
#include <utility>

#include "core/memory_pool.h"
#include "rushlight/dims.h"

namespace rushlight {
namespace {

constexpr Index kCacheLine = 64;
constexpr Index kArenaBytes = Index{1} << 20;

struct Arena {
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    if (block != nullptr) memory_pool::release(block, kArenaBytes);
  }

  std::byte* block = nullptr;
  Index used = 0;
};

thread_local Arena arena;

}  // namespace

/// Heads each block that did not fit the arena.
struct alignas(kCacheLine) Scratch::Overflow {
  Overflow* previous;
  Index bytes;
};

Scratch::Scratch() : mark_(arena.used) {}

Scratch::~Scratch() {
  arena.used = mark_;
  while (overflow_ != nullptr) {
    Overflow* block = std::exchange(overflow_, overflow_->previous);
    memory_pool::release(block, block->bytes);
  }
}

void* Scratch::take_bytes(Index count, Index element_size) {
  const Index bytes = (Dims{count, element_size}.product() / kCacheLine + 1) * kCacheLine;
  Arena& own = arena;
  if (bytes <= kArenaBytes - own.used) {
    if (own.block == nullptr)
      own.block = static_cast<std::byte*>(memory_pool::acquire(kArenaBytes));
    return own.block + std::exchange(own.used, own.used + bytes);
  }
  const Index total = bytes + kCacheLine;
  overflow_ = new (memory_pool::acquire(total)) Overflow{overflow_, total};
  return overflow_ + 1;
}

}  // namespace rushlight
