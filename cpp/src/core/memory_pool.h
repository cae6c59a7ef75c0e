// Memory is recycled, so that a steady training step asks the system for nothing.
#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <new>
#include <stdexcept>

#include "rushlight/runtime.h"

namespace rushlight {

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // copies without throwing, unlike a string
};

/// Keeps released blocks by size class. While it keeps one, it uses the first pointer's worth of
/// it.
class MemoryPool {
 public:
  MemoryPool() = default;
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  virtual ~MemoryPool() = default;

  /// Null if there is no room, even without the blocks that are kept.
  void* acquire(Index bytes);
  /// `bytes` is what the block was acquired with.
  void release(void* block, Index bytes) noexcept;

  MemoryStats stats();
  void reset_peak();

 protected:
  using Clock = std::chrono::steady_clock;

  struct FreeBlock {
    FreeBlock* below;
  };

  /// A stack, so the block handed out next is the one most likely to be in cache.
  struct Shelf {
    FreeBlock* top = nullptr;
    Index block_bytes = 0;
    Index last_request = 0;
    Index count = 0;
    Index unused = 0;  ///< the blocks at the bottom, which nobody took since the last review
    Clock::time_point last_drop;
    bool recurs = false;  ///< whether the system had to supply this size again soon after a drop
  };

  /// Gives the top block back, as one that the program has stopped using.
  void drop(Shelf& shelf);
  void shrink_cache_to(Index bytes);

  std::mutex mutex_;

  static constexpr int kLargestBlockBits = 46;
  std::array<Shelf, std::size_t{4} * kLargestBlockBits> shelves_;
  MemoryStats stats_;
  Index requests_ = 0;

 private:
  /// Null if there is no room.
  virtual void* obtain(Index bytes) = 0;
  virtual void give_back(void* block, Index bytes) noexcept = 0;
  /// Called under the lock when a block has come back to this shelf.
  virtual void on_release(Shelf& /*shelf*/) noexcept {}

  void* take(Shelf& shelf);
  void* allocate(Index bytes);
  void release_idle();

  Index recent_peak_ = 0;
};

MemoryPool& host_pool();

namespace memory_pool {

/// Host memory, aligned to a cache line. Throws std::bad_alloc.
void* acquire(Index bytes);
void release(void* block, Index bytes) noexcept;

}  // namespace memory_pool
}  // namespace rushlight
