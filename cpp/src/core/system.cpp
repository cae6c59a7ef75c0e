#include "core/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

#include "rushlight/error.h"

namespace rushlight::system {
namespace {

namespace fs = std::filesystem;

constexpr Index kMappedBytes = Index{128} << 10;

#ifdef __x86_64__
constexpr std::uint64_t kFlushBits = 0x8040;  // MXCSR: flush to zero, denormals are zero
std::uint64_t float_mode() { return _mm_getcsr(); }
void set_float_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__) && defined(__clang__)
constexpr std::uint64_t kFlushBits = 1U << 24;  // FPCR: flush to zero
std::uint64_t float_mode() { return __builtin_arm_rsr64("fpcr"); }
void set_float_mode(std::uint64_t mode) { __builtin_arm_wsr64("fpcr", mode); }
#elif defined(__aarch64__)
constexpr std::uint64_t kFlushBits = 1U << 24;
std::uint64_t float_mode() { return __builtin_aarch64_get_fpcr(); }
void set_float_mode(std::uint64_t mode) { __builtin_aarch64_set_fpcr(mode); }
#else
#error "Rushlight runs on x86-64 and 64-bit Arm"
#endif

/// Version 2 keeps quota and period in one file, version 1 in two. "max" and -1 mean no limit.
std::optional<int> quota_of_group(const fs::path& group) {
  Index quota = 0;
  Index period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

int cpus_in_affinity() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

bool flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool flushed = fsync(file) == 0;
  close(file);
  return flushed;
}

[[noreturn]] void reject_file(const char* verb, const fs::path& path, int code = errno) {
  const std::error_code cause(code, std::generic_category());
  throw Error(ErrorKind::File, text("cannot ", verb, ' ', path.string(), ": ", cause.message()),
              cause);
}

/// Opening a pipe would wait, and renaming over a device would replace it.
void check_regular(const char* verb, const fs::path& path) {
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  if (fs::is_directory(status)) reject_file(verb, path, EISDIR);
  if (fs::is_other(status))
    fail(ErrorKind::File, "cannot ", verb, ' ', path.string(), ": it is not a regular file");
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<int> cpu_quota(const fs::path& root) {
  std::optional<int> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is "id:controllers:path". A limit on any ancestor of the path applies too.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of_group(root / "sys/fs/cgroup" / controllers / group)) {
        tightest = std::min(tightest.value_or(*quota), *quota);
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

int usable_cpus() {
  const int cpus = cpus_in_affinity();
  return std::min(cpus, cpu_quota("/").value_or(cpus));
}

#ifdef __x86_64__
bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}

void spin_pause() { _mm_pause(); }
#else
bool has_avx2() { return false; }
bool has_avx512() { return false; }
void spin_pause() {}
#endif

FlushSubnormals::FlushSubnormals() : saved_mode_(float_mode()) {
  set_float_mode(saved_mode_ | kFlushBits);
}

FlushSubnormals::~FlushSubnormals() { set_float_mode(saved_mode_); }

void* allocate(Index bytes) {
  if (bytes < kMappedBytes) {
    return std::aligned_alloc(kCacheLine, (bytes + kCacheLine - 1) / kCacheLine * kCacheLine);
  }
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void allow_access([[maybe_unused]] void* block, [[maybe_unused]] Index used,
                  [[maybe_unused]] Index bytes) {
#ifdef ASAN_POISON_MEMORY_REGION
  ASAN_POISON_MEMORY_REGION(block, bytes);
  ASAN_UNPOISON_MEMORY_REGION(block, used);
#endif
}

void release(void* block, Index bytes) {
  allow_access(block, bytes, bytes);
  if (bytes < kMappedBytes) {
    std::free(block);
  } else {
    munmap(block, bytes);
  }
}

#ifdef RUSHLIGHT_OPENCL  // a static program that names dlopen gets a warning from the linker
void* open_library(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL); }
void* find_symbol(void* library, const char* name) {
  void* preloaded = dlsym(RTLD_DEFAULT, name);  // by a debugger or a profiler, such as Oclgrind
  return preloaded != nullptr ? preloaded : dlsym(library, name);
}
#endif

std::optional<fs::path> cache_folder() {
  if (const auto caches = environment("XDG_CACHE_HOME")) return fs::path(*caches) / "rushlight";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".cache" / "rushlight";
  return std::nullopt;
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

std::ifstream open_to_read(const fs::path& path) {
  check_regular("read", path);
  std::ifstream file(path, std::ios::binary);
  if (!file) reject_file("read", path);
  return file;
}

void write_atomically(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  check_regular("write", path);
  // A link stays, and the file that it leads to is replaced.
  std::error_code ignored;
  const fs::path target =
      fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored) : path;
  const fs::path draft =
      target.parent_path() / text(".rushlight-", std::random_device()(), ".partial");
  try {
    std::ofstream file(draft, std::ios::binary);
    if (!file) reject_file("write", path);
    if (const fs::file_status earlier = fs::status(target, ignored); fs::exists(earlier)) {
      if (access(target.c_str(), W_OK) != 0) reject_file("write", path);
      fs::permissions(draft, earlier.permissions(), ignored);
    }
    write(file);
    file.close();
    if (!file || !flush_to_disk(draft) || std::rename(draft.c_str(), target.c_str()) != 0)
      reject_file("write", path);
    flush_to_disk(fs::absolute(target, ignored).parent_path());
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace rushlight::system
