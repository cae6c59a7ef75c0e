#include "backend/cpu/kernels/simd.h"
#include "backend/cpu/sort.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

extern const Kernels kKernels;
constinit const Kernels kKernels{
    .map = map,
    .copy = copy,
    .sequence = sequence,
    .offsets = offsets,
    .gather = gather,
    .scatter = scatter,
    .sort = sort,
    .reduce = reduce,
    .matmul = matmul,
    .conv = conv,
    .conv_transposed = conv_transposed,
    .conv_weight_gradient = conv_weight_gradient,
    .pack_matrix = pack_matrix,
    .pack_conv = pack_conv,
    .pool = pool,
    .unpool = unpool,
    .norm = norm,
    .norm_gradient = norm_gradient,
    .softmax = softmax,
    .softmax_gradient = softmax_gradient,
    .nll = nll,
    .nll_gradient = nll_gradient,
    .check_probabilities = check_probabilities,
    .random = random,
    .update = update,
};

// Eigen 5 moved to semantic versions, and left its "world" version at 3.
extern const int kEigenVersion[3];
#ifdef EIGEN_PATCH_VERSION
const int kEigenVersion[3]{EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION};
#else
const int kEigenVersion[3]{EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION};
#endif

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
