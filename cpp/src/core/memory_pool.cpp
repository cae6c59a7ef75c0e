#include "core/memory_pool.h"

#include <algorithm>
#include <bit>
#include <thread>

#include "core/system.h"
#include "core/thread_pool.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

constexpr Index kSmallestBlock = 64;
constexpr Index kAlwaysAllowedBytes = Index{16} << 20;
/// A size that nobody asked for in this many requests is given back.
constexpr Index kIdleRequests = Index{1} << 16;
/// A block that is wanted again within this time is worth keeping.
constexpr auto kLongestStep = std::chrono::seconds(10);

/// Sizes come in four steps per doubling, so at most a fifth of a block is unused.
struct SizeClass {
  explicit SizeClass(Index request) {
    const auto last_byte = static_cast<std::uint64_t>(std::max(request, kSmallestBlock) - 1);
    const int shift = static_cast<int>(std::bit_width(last_byte)) - 3;
    const auto steps = static_cast<Index>(last_byte >> shift);  // 4 to 7
    index = Index{4} * shift + steps - 4;
    bytes = (steps + 1) << shift;
  }

  Index index = 0;
  Index bytes = 0;
};

/// The rest of the process needs this memory too. So beyond kFreelyKeptBytes, a block goes straight
/// back unless its size recurs, as in a training loop. A thread watches over those that stay, since
/// the program may never call again.
class HostPool final : public MemoryPool {
 public:
  /// Never destroyed: tensors and threads may outlive static destructors.
  static HostPool& instance() {
    static HostPool* const pool = [] {
      constexpr auto kLock = [] { instance().mutex_.lock(); };
      constexpr auto kUnlock = [] { instance().mutex_.unlock(); };
      system::on_fork(kLock, kUnlock, [] {
        instance().is_watched_ = false;
        instance().mutex_.unlock();
      });
      return new HostPool;
    }();
    return *pool;
  }

 private:
  static constexpr Index kFreelyKeptBytes = Index{256} << 20;
  static constexpr auto kTick = std::chrono::milliseconds(250);
  static constexpr int kTicksToRest = 3, kTicksPerReview = kLongestStep / kTick;

  void* obtain(Index bytes) override { return system::allocate(bytes); }
  void give_back(void* block, Index bytes) noexcept override { system::release(block, bytes); }

  bool has_excess() const { return stats_.cached_bytes > kFreelyKeptBytes; }

  void on_release(Shelf& shelf) noexcept override {
    if (!has_excess()) return;
    if (shelf.recurs && (is_watched_ || start_watching())) return;
    drop(shelf);
  }

  bool start_watching() noexcept try {
    std::thread([this] { watch(); }).detach();
    return is_watched_ = true;
  } catch (const std::exception&) {
    return false;  // the system allows no more threads
  }

  /// Gives back the excess once the library is at rest, and meanwhile the blocks that lie unused.
  void watch() {
    std::unique_lock lock(mutex_);
    for (int tick = 0, quiet_ticks = 0; has_excess() || quiet_ticks == 0; ++tick) {
      if (tick % kTicksPerReview == 0) review(tick > 0);
      const Index requests = requests_;
      lock.unlock();
      std::this_thread::sleep_for(kTick);
      lock.lock();
      quiet_ticks = requests_ == requests && !is_computing() ? quiet_ticks + 1 : 0;
      if (quiet_ticks >= kTicksToRest) drop_excess([](const Shelf& shelf) { return shelf.count; });
    }
    is_watched_ = false;
  }

  void review(bool drops) {
    if (drops) drop_excess([](const Shelf& shelf) { return shelf.unused; });
    for (Shelf& shelf : shelves_) shelf.unused = shelf.count;
  }

  /// Takes up to most_of(shelf) blocks from each shelf, the largest first.
  void drop_excess(Index (*most_of)(const Shelf&)) {
    for (auto shelf = shelves_.rbegin(); shelf != shelves_.rend(); ++shelf) {
      for (Index left = most_of(*shelf); left > 0 && has_excess(); --left) drop(*shelf);
    }
  }

  bool is_watched_ = false;
};

}  // namespace

void* MemoryPool::acquire(Index bytes) {
  if (bytes > Index{1} << kLargestBlockBits) return nullptr;
  const SizeClass size(bytes);
  const std::scoped_lock lock(mutex_);
  Shelf& shelf = shelves_[size.index];
  shelf.block_bytes = size.bytes;
  shelf.last_request = ++requests_;
  if (requests_ % kIdleRequests == 0) release_idle();

  if (shelf.top == nullptr && shelf.last_drop != Clock::time_point())
    shelf.recurs |= Clock::now() - shelf.last_drop < kLongestStep;
  void* block = shelf.top != nullptr ? take(shelf) : allocate(size.bytes);
  if (block == nullptr) return nullptr;
  stats_.live_bytes += size.bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
  recent_peak_ = std::max(recent_peak_, stats_.live_bytes);
  return block;
}

void MemoryPool::release(void* block, Index bytes) noexcept {
  const SizeClass size(bytes);
  const std::scoped_lock lock(mutex_);
  Shelf& shelf = shelves_[size.index];
  shelf.top = new (block) FreeBlock{shelf.top};
  stats_.live_bytes -= size.bytes;
  stats_.cached_bytes += size.bytes;
  ++shelf.count;
  on_release(shelf);
}

MemoryStats MemoryPool::stats() {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

void MemoryPool::reset_peak() {
  const std::scoped_lock lock(mutex_);
  stats_.peak_bytes = stats_.live_bytes;
}

void* MemoryPool::take(Shelf& shelf) {
  FreeBlock* block = shelf.top;
  shelf.top = block->below;
  shelf.unused = std::min(shelf.unused, --shelf.count);
  stats_.cached_bytes -= shelf.block_bytes;
  return block;
}

void MemoryPool::drop(Shelf& shelf) {
  give_back(take(shelf), shelf.block_bytes);
  recent_peak_ = std::max(recent_peak_ - shelf.block_bytes, stats_.live_bytes);
  shelf.last_drop = Clock::now();
  shelf.recurs = false;
}

void* MemoryPool::allocate(Index bytes) {
  // The pool may hold twice the recent peak: a step's phases use blocks of different sizes.
  const Index needed = stats_.live_bytes + bytes;
  shrink_cache_to(2 * std::max(recent_peak_, needed) + kAlwaysAllowedBytes - needed);
  ++stats_.system_allocations;
  if (void* block = obtain(bytes)) return block;
  shrink_cache_to(0);
  return obtain(bytes);
}

void MemoryPool::shrink_cache_to(Index bytes) {
  while (stats_.cached_bytes > bytes) {
    Shelf& stalest = *std::ranges::min_element(shelves_, {}, [&](const Shelf& shelf) {
      return shelf.top != nullptr ? shelf.last_request : requests_ + 1;
    });
    give_back(take(stalest), stalest.block_bytes);
  }
}

void MemoryPool::release_idle() {
  for (Shelf& shelf : shelves_) {
    while (shelf.top != nullptr && requests_ - shelf.last_request > kIdleRequests) drop(shelf);
  }
}

MemoryPool& host_pool() { return HostPool::instance(); }

void* memory_pool::acquire(Index bytes) {
  void* block = host_pool().acquire(bytes);
  if (block == nullptr) throw OutOfMemory(text("cannot allocate ", bytes, " bytes"));
  system::allow_access(block, bytes, SizeClass(bytes).bytes);
  return block;
}

void memory_pool::release(void* block, Index bytes) noexcept {
  system::allow_access(block, sizeof(void*), SizeClass(bytes).bytes);
  host_pool().release(block, bytes);
}

}  // namespace rushlight
