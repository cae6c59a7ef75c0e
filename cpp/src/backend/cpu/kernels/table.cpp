#include "backend/cpu/kernels/simd.h"
#include "backend/cpu/sort.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

void sort(const SortArgs& args) { cpu::sort(args); }
void nll(const NllArgs& args) { plain::nll(args); }
void nll_gradient(const NllArgs& args) { plain::nll_gradient(args); }
void check_probabilities(const ProbabilityArgs& args) { plain::check_probabilities(args); }

namespace {

consteval Kernels all_kernels() noexcept {
#define RUSHLIGHT_LIST_COLD(result, name, parameters) plain::name,
  return {RUSHLIGHT_KERNELS(RUSHLIGHT_LIST_KERNEL) RUSHLIGHT_COLD_KERNELS(RUSHLIGHT_LIST_COLD)};
}

/// Leaves out what only a backward pass or an optimizer calls.
consteval Kernels forward_kernels() noexcept {
  Kernels kernels = all_kernels();
  kernels.map = map_values;
  kernels.conv_weight_gradient = nullptr;
  kernels.norm_gradient = nullptr;
  kernels.softmax_gradient = nullptr;
  kernels.attention_gradient = nullptr;
  kernels.recurrence_gradient = nullptr;
  kernels.nll_gradient = nullptr;
  kernels.update = nullptr;
  return kernels;
}

}  // namespace

extern const Kernels kAllKernels, kForwardKernels;
constinit const Kernels kAllKernels = all_kernels();
constinit const Kernels kForwardKernels = forward_kernels();

// Eigen 5 moved to semantic versions, and left its "world" version at 3.
extern const int kEigenVersion[3];
#ifdef EIGEN_PATCH_VERSION
const int kEigenVersion[3]{EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION};
#else
const int kEigenVersion[3]{EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION};
#endif

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
