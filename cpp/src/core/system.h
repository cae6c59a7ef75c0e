// All that depends on the operating system or the processor. The rest is standard C++.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "rushlight/types.h"

namespace rushlight::system {

inline constexpr Index kCacheLine = 64;

// Without a developer's package, Linux has only the name with the version.
#ifdef __APPLE__
inline constexpr const char* kOpenClLoader = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
inline constexpr const char* kOpenClLoader = "libOpenCL.so.1";
#endif

std::optional<std::string> environment(const char* name);

/// The CPUs that this process may keep busy, given its affinity and its container's quota.
int usable_cpus();

/// The tightest CPU quota of the control groups described below `root`, rounded up.
std::optional<int> cpu_quota(const std::filesystem::path& root);

bool has_avx2();
bool has_avx512();

/// Tells the processor that this thread is spinning.
void spin_pause();

/// Treats subnormal floats as zero on this thread while it lives. They are up to 100 times slower.
class FlushSubnormals {
 public:
  FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals();

 private:
  std::uint64_t saved_mode_;
};

/// Memory aligned to a cache line, or null. Large blocks go straight back to the system when freed.
void* allocate(Index bytes);
void release(void* block, Index bytes);

/// Has AddressSanitizer, if this build has it, report any access past the block's first `used`
/// bytes.
void allow_access(void* block, Index used, Index bytes);

/// A shared library, which stays open, and one of its symbols. Either is null if there is none.
void* open_library(const std::string& name);
void* find_symbol(void* library, const char* name);

/// Where Rushlight keeps what it can make again, if the user has such a place.
std::optional<std::filesystem::path> cache_folder();

/// Any of the three may be null.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

std::ifstream open_to_read(const std::filesystem::path& path);

/// Replaces `path` with what `write` produces. After a failure or a crash the old file is intact.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write);

}  // namespace rushlight::system
