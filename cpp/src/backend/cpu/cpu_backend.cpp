#include <algorithm>
#include <iterator>

#include "backend/backend.h"
#include "core/memory_pool.h"
#include "core/system.h"
#include "rushlight/error.h"
#include "rushlight/runtime.h"

namespace rushlight {

// Each is defined by one compilation of kernels/table.cpp.
namespace cpu::baseline {
extern const Kernels kKernels;
extern const int kEigenVersion[3];
}  // namespace cpu::baseline
namespace cpu::avx2 {
extern const Kernels kKernels;
}
namespace cpu::avx512 {
extern const Kernels kKernels;
}

namespace {

struct InstructionSet {
  const char* name;
  const Kernels* kernels;
};

std::vector<InstructionSet> available_sets() {
  std::vector<InstructionSet> sets{{"baseline", &cpu::baseline::kKernels}};
#ifdef __x86_64__
  if (system::has_avx2()) sets.push_back({"avx2", &cpu::avx2::kKernels});
  if (system::has_avx512()) sets.push_back({"avx512", &cpu::avx512::kKernels});
#endif
  return sets;
}

InstructionSet choose_set() {
  const std::vector<InstructionSet> sets = available_sets();
  const auto wanted = system::environment("RUSHLIGHT_ISA");
  if (!wanted) return sets.back();
  std::string names;
  for (const InstructionSet& set : sets) {
    if (*wanted == set.name) return set;
    names += text(names.empty() ? "" : ", ", set.name);
  }
  fail(ErrorKind::Value, "RUSHLIGHT_ISA is '", *wanted, "', but this machine offers ", names);
}

const InstructionSet& chosen_set() {
  static const InstructionSet set = choose_set();
  return set;
}

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }
  void* allocate(Index bytes) override { return memory_pool::acquire(bytes); }
  void release(void* handle, Index bytes) noexcept override { memory_pool::release(handle, bytes); }
  const Kernels& kernels() const override { return *chosen_set().kernels; }
};

}  // namespace

Backend& cpu_backend() {
  static auto* const backend = new CpuBackend;  // never destroyed: tensors may outlive statics
  return *backend;
}

std::string instruction_set() { return chosen_set().name; }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  std::ranges::transform(available_sets(), std::back_inserter(names), &InstructionSet::name);
  return names;
}

std::string eigen_version() {
  const auto& [major, minor, patch] = cpu::baseline::kEigenVersion;
  return text(major, '.', minor, '.', patch);
}

}  // namespace rushlight
