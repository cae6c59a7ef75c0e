// A fork-join pool. Each thread owns a contiguous share of a job's pieces, so the data that it
// wrote in one kernel is still in its cache for the next. A thread that runs out takes pieces from
// the far end of other shares, so nobody waits for a worker that is asleep or has lost its core.
#include "core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "core/scratch.h"
#include "core/system.h"
#include "rushlight/error.h"
#include "rushlight/runtime.h"

namespace rushlight {
namespace {

constexpr int kMaxThreads = 1024;
/// Less than this is not worth the hand-over to another core.
constexpr double kCyclesPerThread = 6'000;
constexpr double kLongWorkCycles = 100'000;
/// Long enough to bridge the interpreter's work between two ops.
constexpr auto kSpinTime = std::chrono::microseconds(300);
constexpr int kSpinsPerYield = 256;

thread_local bool inside_job = false;
LongWorkHooks long_work_hooks;
std::atomic<int> long_jobs = 0;

/// Spins until `done()` or for kSpinTime. It yields now and then, in case cores are short.
template <class Condition>
bool spin_until(const Condition& done) {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  while (true) {
    for (int spin = 0; spin < kSpinsPerYield; ++spin) {
      if (done()) return true;
      system::spin_pause();
    }
    const auto now = std::chrono::steady_clock::now();
    if (!deadline) deadline = now + kSpinTime;
    if (now > *deadline) return false;
    std::this_thread::yield();
  }
}

/// The unclaimed pieces of one thread.
class alignas(128) Share {
 public:
  enum class End : std::uint8_t { Front, Back };

  void assign(Index first, Index last) {
    range_.store({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last)},
                 std::memory_order_release);
  }

  std::optional<Index> claim(End end) {
    Range seen = range_.load(std::memory_order_relaxed);
    while (seen.first < seen.last) {
      const Range rest =
          end == End::Front ? Range{seen.first + 1, seen.last} : Range{seen.first, seen.last - 1};
      if (range_.compare_exchange_weak(seen, rest, std::memory_order_acquire)) {
        return end == End::Front ? seen.first : rest.last;
      }
    }
    return std::nullopt;
  }

 private:
  struct alignas(8) Range {
    std::uint32_t first, last;
  };
  std::atomic<Range> range_{Range{0, 0}};
};

class Workers {
 public:
  /// `threads` counts the caller, which is thread 0.
  explicit Workers(int threads) : shares_(threads) {
    try {
      for (int self = 1; self < threads; ++self)
        threads_.emplace_back([this, self] { serve(self); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The system allows no more threads. Those that exist take over the other shares.
    }
  }

  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  int size() const { return static_cast<int>(shares_.size()); }

  void run(const Job& job, int width) {
    job_ = job;
    width_.store(width, std::memory_order_relaxed);
    unfinished_.store(job.pieces, std::memory_order_relaxed);
    for (int i = 0; i < width; ++i) {
      shares_[i].assign(job.pieces * i / width, job.pieces * (i + 1) / width);
    }
    announce();
    work(0);
    while (!spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void announce() {
    ++epoch_;
    if (sleepers_ > 0) {
      const std::scoped_lock lock(mutex_);
      wake_.notify_all();
    }
  }

  void serve(int self) {
    const system::FlushSubnormals flush;
    inside_job = true;
    for (std::uint64_t seen = 0; !stopping_;) {
      const auto has_news = [&] { return epoch_ != seen; };
      if (!spin_until(has_news)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, has_news);
        --sleepers_;
      }
      seen = epoch_;
      work(self);
    }
  }

  // A job cannot end while a claimed piece is unreported, so `job_` is safe to read after a claim.
  void work(int self) {
    const int width = width_.load(std::memory_order_relaxed);
    if (self >= width) return;
    Index finished = 0;
    for (int i = 0; i < width; ++i) {
      Share& share = shares_[(self + i) % width];
      while (const auto piece = share.claim(i == 0 ? Share::End::Front : Share::End::Back)) {
        try {
          job_.run(job_.context, *piece);
        } catch (...) {
          const std::scoped_lock lock(mutex_);
          failure_ = std::current_exception();
        }
        ++finished;
      }
    }
    if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
  }

  alignas(128) std::atomic<std::uint64_t> epoch_ = 0;
  std::atomic<int> width_ = 0;
  std::atomic<bool> stopping_ = false;
  Job job_{};
  alignas(128) std::atomic<Index> unfinished_ = 0;
  alignas(128) std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::exception_ptr failure_;
  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
};

std::atomic<int> thread_count = 0;  // 0 until first asked for or set
std::atomic<bool> workers_taken = false;
Workers* workers = nullptr;  // left running at exit, when another thread may still be using them

int default_thread_count() {
  const auto setting = system::environment("RUSHLIGHT_NUM_THREADS");
  if (!setting) return std::min(system::usable_cpus(), kMaxThreads);
  int count = 0;
  const char* end = setting->data() + setting->size();
  if (std::from_chars(setting->data(), end, count).ptr != end || count < 1 || count > kMaxThreads) {
    fail(ErrorKind::Value, "RUSHLIGHT_NUM_THREADS must be a whole number from 1 to ", kMaxThreads,
         ", but is '", *setting, "'");
  }
  return count;
}

/// The right to use the workers, which one thread has at a time.
class Lease {
 public:
  Lease() {
    // A child process has none of its parent's threads: it abandons them and starts its own.
    [[maybe_unused]] static const bool watching_forks = [] {
      system::on_fork(nullptr, nullptr, [] {
        workers = nullptr;
        workers_taken = false;
        long_jobs = 0;
      });
      return true;
    }();
    granted_ = !workers_taken.exchange(true, std::memory_order_acquire);
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (granted_) workers_taken.store(false, std::memory_order_release);
  }

  bool granted() const { return granted_; }

 private:
  bool granted_ = false;
};

/// Calls the hooks, if `is_long`. It hides the contexts of errors, which may need the lock that the
/// hooks let go of.
class LongWork final : ErrorContext {
 public:
  explicit LongWork(bool is_long)
      : hooked_(is_long && long_work_hooks.enter != nullptr),
        token_(hooked_ ? long_work_hooks.enter() : nullptr) {}
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;
  ~LongWork() override {
    if (hooked_) long_work_hooks.leave(token_);
  }

 private:
  std::string place() const override { return {}; }

  bool hooked_;
  void* token_;
};

/// The calling thread's state for the length of an outermost job.
class JobScope {
 public:
  explicit JobScope(const Job& job) : is_long_(job.cycles >= kLongWorkCycles), work_(is_long_) {
    inside_job = true;
    if (is_long_) ++long_jobs;
  }
  JobScope(const JobScope&) = delete;
  JobScope& operator=(const JobScope&) = delete;
  ~JobScope() {
    inside_job = false;
    if (is_long_) --long_jobs;
  }

 private:
  bool is_long_;
  LongWork work_;
};

void run_alone(const Job& job) {
  for (Index piece = 0; piece < job.pieces; ++piece) job.run(job.context, piece);
}

void run_on(const Job& job, int width, int threads) {
  if (width < 2 || job.pieces > UINT32_MAX) return run_alone(job);
  const Lease lease;
  if (!lease.granted()) return run_alone(job);
  if (workers == nullptr || workers->size() != threads) {
    delete std::exchange(workers, nullptr);
    workers = new Workers(threads);
  }
  workers->run(job, width);
}

/// The first piece runs alone and shows what a piece needs. The others go to as many threads as can
/// each be granted twice that.
void run_within_workspace(const Job& job, int width, int threads) {
  const Index room = allowance::remaining();
  const Index needed = [&] {
    const allowance::Grant grant(room);
    job.run(job.context, 0);
    return grant.used();
  }();
  width = static_cast<int>(std::clamp<Index>(room / std::max<Index>(2 * needed, 1), 1, width));
  const auto rest = [&](Index piece) {
    const allowance::Grant grant(room / width);
    job.run(job.context, piece + 1);
  };
  run_on(job_of(rest, job.pieces - 1, job.cycles), width, threads);
}

}  // namespace

void run_job(const Job& job) {
  if (inside_job) return run_alone(job);
  const int threads = get_num_threads();
  const int width =
      static_cast<int>(std::min({static_cast<double>(threads), static_cast<double>(job.pieces),
                                 job.cycles / kCyclesPerThread}));
  try {
    const JobScope scope(job);
    const system::FlushSubnormals flush;
    (width > 1 && allowance::is_limited() ? run_within_workspace : run_on)(job, width, threads);
  } catch (const Error& error) {
    throw Error(error.kind(), error.what());  // now with its place
  }
}

void run_as_long_work(const Job& job) {
  const LongWork work(true);
  run_alone(job);
}

bool is_computing() { return long_jobs > 0; }

Index available_threads() { return get_num_threads(); }

void set_num_threads(int count) {
  if (count < 1 || count > kMaxThreads) {
    fail(ErrorKind::Value, "set_num_threads: the count must be from 1 to ", kMaxThreads,
         ", but got ", count);
  }
  thread_count = count;
}

int get_num_threads() {
  if (thread_count.load(std::memory_order_relaxed) == 0) thread_count = default_thread_count();
  return thread_count.load(std::memory_order_relaxed);
}

void set_long_work_hooks(LongWorkHooks hooks) { long_work_hooks = hooks; }

}  // namespace rushlight
