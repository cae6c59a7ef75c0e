// Settings and facts of the running process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rushlight/device.h"

namespace rushlight {

/// The default is RUSHLIGHT_NUM_THREADS, or else the CPUs that affinity and container quota allow.
/// Results do not depend on it.
void set_num_threads(int count);
int get_num_threads();

/// The instruction set in use: the best one available, or the one that RUSHLIGHT_ISA names.
std::string instruction_set();
/// The instruction sets that both this build and this machine have, best last.
std::vector<std::string> instruction_sets();
std::string eigen_version();

struct MemoryStats {
  Index live_bytes = 0;          ///< held by tensors and running kernels
  Index peak_bytes = 0;          ///< the most that was live at once since reset_peak_memory()
  Index cached_bytes = 0;        ///< kept by the pool for reuse
  Index system_allocations = 0;  ///< requests that the pool passed on to the system
};
MemoryStats memory_stats(Device device = {});
void reset_peak_memory(Device device = {});

/// Caps the scratch memory that one op uses at a time, over all its threads. Kernels then work in
/// smaller pieces or on fewer threads, and an op that still cannot fit fails. Tensors do not count.
void set_workspace_limit(std::optional<Index> bytes);

/// Called around every long kernel, on the thread that waits for it. An interpreter lets go of its
/// lock here. What `enter` returns is passed to `leave`.
struct LongWorkHooks {
  void* (*enter)() = nullptr;
  void (*leave)(void*) = nullptr;
};
void set_long_work_hooks(LongWorkHooks hooks);

}  // namespace rushlight
