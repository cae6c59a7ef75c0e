#include "core/scratch.h"

#include <atomic>
#include <cstddef>
#include <limits>
#include <new>
#include <utility>

#include "core/memory_pool.h"
#include "core/system.h"
#include "rushlight/dims.h"
#include "rushlight/error.h"
#include "rushlight/runtime.h"

namespace rushlight {
namespace {

using system::kCacheLine;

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
constexpr Index kUnlimited = std::numeric_limits<Index>::max();
std::atomic<Index> workspace_limit = kUnlimited;

struct Account {
  Index ceiling() const {
    return std::min(granted, workspace_limit.load(std::memory_order_relaxed));
  }

  Index taken = 0, peak = 0;
  Index granted = kUnlimited;
};

thread_local Account account;

}  // namespace

/// Heads each block that did not fit the arena.
struct alignas(kCacheLine) Scratch::Overflow {
  Overflow* previous;
  Index bytes;
};

Scratch::Scratch() : mark_(arena.used) {}

Scratch::~Scratch() {
  arena.used = mark_;
  account.taken -= taken_;
  while (overflow_ != nullptr) {
    Overflow* block = std::exchange(overflow_, overflow_->previous);
    memory_pool::release(block, block->bytes);
  }
}

void* Scratch::take_bytes(Index count, Index element_size) {
  const Index bytes = (Dims{count, element_size}.product() / kCacheLine + 1) * kCacheLine;
  if (bytes > allowance::remaining()) {
    fail(ErrorKind::Workspace, "this op needs more scratch memory than the workspace limit of ",
         workspace_limit.load(), " bytes allows: ", bytes, " bytes on top of ", account.taken);
  }
  taken_ += bytes;
  account.taken += bytes;
  account.peak = std::max(account.peak, account.taken);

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

void set_workspace_limit(std::optional<Index> bytes) {
  if (bytes && *bytes < 1)
    fail(ErrorKind::Value, "set_workspace_limit: the limit must be positive, but got ", *bytes);
  workspace_limit = bytes.value_or(kUnlimited);
}

Index workspace_floats() {
  return workspace_limit.load(std::memory_order_relaxed) / Index{4 * sizeof(float)};
}

bool allowance::is_limited() {
  return workspace_limit.load(std::memory_order_relaxed) != kUnlimited;
}
Index allowance::remaining() { return account.ceiling() - account.taken; }

allowance::Grant::Grant(Index bytes)
    : start_(account.taken), earlier_ceiling_(std::exchange(account.granted, start_ + bytes)) {
  account.peak = start_;
}

allowance::Grant::~Grant() { account.granted = earlier_ceiling_; }
Index allowance::Grant::used() const { return account.peak - start_; }

}  // namespace rushlight
