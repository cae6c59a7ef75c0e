#include "core/memory_pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <new>
#include <string>

#include "core/system.h"
#include "rushlight/error.h"
#include "rushlight/runtime.h"

namespace rushlight {
namespace {

constexpr Index kSmallestBlock = 64;
constexpr Index kLargestBlock = Index{1} << 46;
constexpr Index kAlwaysAllowedBytes = Index{16} << 20;
/// A size that nobody asked for in this many requests is given back.
constexpr Index kIdleRequests = Index{1} << 16;

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(Index bytes) : message_(text("cannot allocate ", bytes, " bytes")) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // copies without throwing, unlike a string
};

/// Sizes come in four steps per doubling, so at most a fifth of a block is unused.
struct SizeClass {
  constexpr explicit SizeClass(Index request) {
    const auto last_byte = static_cast<std::uint64_t>(std::max(request, kSmallestBlock) - 1);
    const int shift = static_cast<int>(std::bit_width(last_byte)) - 3;
    const auto steps = static_cast<Index>(last_byte >> shift);  // 4 to 7
    index = Index{4} * shift + steps - 4;
    bytes = (steps + 1) << shift;
  }

  Index index = 0;
  Index bytes = 0;
};

class MemoryPool {
 public:
  /// Never destroyed: tensors and threads may outlive static destructors.
  static MemoryPool& instance() {
    static MemoryPool* const pool = [] {
      constexpr auto kLock = [] { instance().mutex_.lock(); };
      constexpr auto kUnlock = [] { instance().mutex_.unlock(); };
      system::on_fork(kLock, kUnlock, kUnlock);
      return new MemoryPool;
    }();
    return *pool;
  }

  void* acquire(SizeClass size) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[size.index];
    shelf.block_bytes = size.bytes;
    shelf.last_request = ++requests_;
    if (requests_ % kIdleRequests == 0) release_idle();

    void* block = shelf.top != nullptr ? take(shelf) : allocate(size.bytes);
    stats_.live_bytes += size.bytes;
    stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
    recent_peak_ = std::max(recent_peak_, stats_.live_bytes);
    return block;
  }

  void release(void* block, SizeClass size) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[size.index];
    system::allow_access(block, sizeof(FreeBlock), size.bytes);
    shelf.top = new (block) FreeBlock{shelf.top};
    stats_.live_bytes -= size.bytes;
    stats_.cached_bytes += size.bytes;
  }

  MemoryStats stats() {
    const std::scoped_lock lock(mutex_);
    return stats_;
  }

  void reset_peak() {
    const std::scoped_lock lock(mutex_);
    stats_.peak_bytes = stats_.live_bytes;
  }

 private:
  struct FreeBlock {
    FreeBlock* below;
  };

  /// A stack, so the block handed out next is the one most likely to be in cache.
  struct Shelf {
    FreeBlock* top = nullptr;
    Index block_bytes = 0;
    Index last_request = 0;
  };

  void* take(Shelf& shelf) {
    FreeBlock* block = shelf.top;
    shelf.top = block->below;
    stats_.cached_bytes -= shelf.block_bytes;
    return block;
  }

  void* allocate(Index bytes) {
    // The pool may hold twice the recent peak: a step's phases use blocks of different sizes.
    const Index needed = stats_.live_bytes + bytes;
    shrink_cache_to(2 * std::max(recent_peak_, needed) + kAlwaysAllowedBytes - needed);
    ++stats_.system_allocations;
    if (void* block = system::allocate(bytes)) return block;
    shrink_cache_to(0);
    if (void* block = system::allocate(bytes)) return block;
    throw OutOfMemory(bytes);
  }

  void shrink_cache_to(Index bytes) {
    while (stats_.cached_bytes > bytes) {
      Shelf& stalest = *std::ranges::min_element(shelves_, {}, [&](const Shelf& shelf) {
        return shelf.top != nullptr ? shelf.last_request : requests_ + 1;
      });
      system::release(take(stalest), stalest.block_bytes);
    }
  }

  void release_idle() {
    for (Shelf& shelf : shelves_) {
      while (shelf.top != nullptr && requests_ - shelf.last_request > kIdleRequests) {
        system::release(take(shelf), shelf.block_bytes);
        recent_peak_ = std::max(recent_peak_ - shelf.block_bytes, stats_.live_bytes);
      }
    }
  }

  std::mutex mutex_;
  std::array<Shelf, SizeClass(kLargestBlock).index + 1> shelves_;
  MemoryStats stats_;
  Index requests_ = 0;
  Index recent_peak_ = 0;
};

}  // namespace

void* memory_pool::acquire(Index bytes) {
  if (bytes > kLargestBlock) throw OutOfMemory(bytes);
  const SizeClass size(bytes);
  void* block = MemoryPool::instance().acquire(size);
  system::allow_access(block, bytes, size.bytes);
  return block;
}

void memory_pool::release(void* block, Index bytes) noexcept {
  MemoryPool::instance().release(block, SizeClass(bytes));
}

MemoryStats memory_stats() { return MemoryPool::instance().stats(); }
void reset_peak_memory() { MemoryPool::instance().reset_peak(); }

}  // namespace rushlight
