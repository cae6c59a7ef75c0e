#include <algorithm>
#include <atomic>
#include <iterator>

#include "backend/backend.h"
#include "core/memory_pool.h"
#include "core/system.h"
#include "rushlight/error.h"
#include "rushlight/runtime.h"

namespace rushlight {

// Each is defined by one compilation of kernels/table.cpp.
namespace cpu::baseline {
extern const Kernels kAllKernels, kForwardKernels;
extern const int kEigenVersion[3];
}  // namespace cpu::baseline
namespace cpu::avx2 {
extern const Kernels kAllKernels, kForwardKernels;
}
namespace cpu::avx512 {
extern const Kernels kAllKernels, kForwardKernels;
}

namespace {

struct InstructionSet {
  const char* name;
  const Kernels* kernels;
};

/// Each instance refers to one kind of table, so that the linker can drop the other.
template <bool ForTraining = false>
std::vector<InstructionSet> available_sets() {
#define RUSHLIGHT_SET(isa) \
  InstructionSet{#isa, ForTraining ? &cpu::isa::kAllKernels : &cpu::isa::kForwardKernels}
  std::vector<InstructionSet> sets{RUSHLIGHT_SET(baseline)};
#ifdef RUSHLIGHT_WIDE_KERNELS
  if (system::has_avx2()) sets.push_back(RUSHLIGHT_SET(avx2));
  if (system::has_avx512()) sets.push_back(RUSHLIGHT_SET(avx512));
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

constinit std::atomic<const Kernels*> training_kernels = nullptr;

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }
  void* allocate(Index bytes) override { return memory_pool::acquire(bytes); }
  void release(void* handle, Index bytes) noexcept override { memory_pool::release(handle, bytes); }
  const Kernels& kernels() const override {
    const Kernels* all = training_kernels.load(std::memory_order_relaxed);
    return all != nullptr ? *all : *chosen_set().kernels;
  }
};

}  // namespace

Backend& cpu_backend() {
  static auto* const backend = new CpuBackend;  // never destroyed: tensors may outlive statics
  return *backend;
}

void link_training_kernels() {
  if (training_kernels.load(std::memory_order_relaxed) != nullptr) return;
  for (const InstructionSet& set : available_sets<true>()) {
    if (set.name == instruction_set()) training_kernels = set.kernels;
  }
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
