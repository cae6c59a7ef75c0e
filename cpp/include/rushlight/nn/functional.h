// The functions behind the layers. Each has the meaning of its namesake in torch.nn.functional.
// Images are (N, C, H, W), or (C, H, W) for a single one. Optional tensors may be undefined.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight::nn {

/// (height, width). One number stands for both.
struct Pair {
  Pair(Index both) : y(both), x(both) {}
  Pair(Index height, Index width) : y(height), x(width) {}
  Index y, x;
};

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias = {});
Tensor leaky_relu(const Tensor& input, double negative_slope = 0.01, bool in_place = false);
Tensor elu(const Tensor& input, double alpha = 1, bool in_place = false);
Tensor silu(const Tensor& input, bool in_place = false);
Tensor gelu(const Tensor& input, std::string_view approximate = "none");
Tensor softplus(const Tensor& input, double beta = 1, double threshold = 20);
/// a * sigmoid(b), of the two halves along `dim`.
Tensor glu(const Tensor& input, Index dim = -1);
Tensor dropout(const Tensor& input, double p = 0.5, bool training = true, bool in_place = false);
/// Drops whole channels of (N, C, ...).
Tensor dropout2d(const Tensor& input, double p = 0.5, bool training = true, bool in_place = false);
/// The row `padding_idx` gets no gradient.
Tensor embedding(const Tensor& indices, const Tensor& weight,
                 std::optional<Index> padding_idx = {});
/// With -1 classes, one more than the greatest label.
Tensor one_hot(const Tensor& labels, Index classes = -1);
/// `widths` are before and after the last dimension, then the one before it, and so on. Negative
/// ones crop.
Tensor pad(const Tensor& input, const std::vector<Index>& widths,
           std::string_view mode = "constant", double value = 0);
/// Without a dim: 0 for ranks 1 and 3, and 1 for the others, as in PyTorch.
Tensor softmax(const Tensor& input, std::optional<Index> dim);
Tensor log_softmax(const Tensor& input, std::optional<Index> dim);

// Convolution

struct ConvOptions {
  Pair stride = 1;
  Pair padding = 0;
  Pair dilation = 1;
  Index groups = 1;
  bool same_padding = false;  ///< instead of `padding`, as much as keeps the size. Needs stride 1
  double padding_value = 0;
  Pair output_padding = 0;  ///< of a transposed convolution
};

/// Of (N, C, L) or (C, L). Only the widths of the options count.
Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});
Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                        const ConvOptions& options = {});

// Pooling and upsampling

/// How many windows fit an axis.
enum class Rounding : std::uint8_t {
  Floor,    ///< those that lie inside the padded input
  Ceil,     ///< PyTorch's ceil_mode: one more, if it covers new input
  Clipped,  ///< one for every stride that starts inside the input
};

const char* name_of(Rounding rounding);

struct PoolOptions {
  Pair kernel;
  std::optional<Pair> stride = std::nullopt;  ///< by default the kernel
  Pair padding = 0;
  Pair dilation = 1;
  Rounding rounding = Rounding::Floor;
  bool count_padding = true;  ///< whether a mean's divisor does
};

/// Of (N, C, L) or (C, L). Only the widths of the options count.
Tensor max_pool1d(const Tensor& input, const PoolOptions& options);
Tensor max_pool2d(const Tensor& input, const PoolOptions& options);
Tensor avg_pool2d(const Tensor& input, const PoolOptions& options);
Tensor adaptive_avg_pool2d(const Tensor& input, Pair size);

/// Nearest-neighbour resizing of (N, C, L) or (N, C, H, W). Give either sizes or factors: one for
/// each axis, or one for all.
Tensor interpolate(const Tensor& input, const std::vector<Index>& sizes,
                   const std::vector<double>& factors = {});

// Normalisation

/// input / max(norm(input, p), eps) along `dims`.
Tensor normalize(const Tensor& input, double p = 2, const Dims& dims = {1}, double eps = 1e-12);

struct BatchNormOptions {
  bool training = false;  ///< use the batch's statistics, and update the running ones
  double momentum = 0.1;
  double eps = 1e-5;
  bool unbiased = true;  ///< whether the running variance has Bessel's correction
  double slope = 1;      ///< of a leaky ReLU to apply in the same pass
};

/// The input is (N, C, ...).
Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight, const Tensor& bias, const BatchNormOptions& options);

struct GroupNormOptions {
  Index group_size;  ///< in channels. The last group may be shorter
  double eps = 1e-5;
  double slope = 1;  ///< of a leaky ReLU to apply in the same pass
};

Tensor group_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const GroupNormOptions& options);
Tensor group_norm(const Tensor& input, Index num_groups, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5, double slope = 1);

/// Over the last dimensions, which must be `shape`.
Tensor layer_norm(const Tensor& input, const Dims& shape, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);
/// input / sqrt(mean(input^2) + eps) * weight, over those too. By default eps is the dtype's.
Tensor rms_norm(const Tensor& input, const Dims& shape, const Tensor& weight = {},
                std::optional<double> eps = {});

// Losses

enum class Reduce : std::uint8_t { None, Mean, Sum };
const char* name_of(Reduce reduction);

/// The shapes must be equal: broadcasting a target is nearly always a mistake.
Tensor mse_loss(const Tensor& input, const Tensor& target, Reduce reduction = Reduce::Mean);
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight = {},
                            Reduce reduction = Reduce::Mean);

Tensor l1_loss(const Tensor& input, const Tensor& target, Reduce reduction = Reduce::Mean);
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, Reduce reduction = Reduce::Mean,
                      double beta = 1);
Tensor huber_loss(const Tensor& input, const Tensor& target, Reduce reduction = Reduce::Mean,
                  double delta = 1);
Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                        const Tensor& weight = {}, Reduce reduction = Reduce::Mean,
                                        const Tensor& pos_weight = {});

struct ClassLossOptions {
  Index ignore_index = -100;
  Reduce reduction = Reduce::Mean;
  double label_smoothing = 0;  ///< of cross_entropy
};

/// The input is (C) or (N, C, ...), the labels have its shape less C, and `weight` is (C).
Tensor nll_loss(const Tensor& input, const Tensor& target, const Tensor& weight = {},
                const ClassLossOptions& options = {});
/// The target may also be probabilities, in the shape of the input.
Tensor cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight = {},
                     const ClassLossOptions& options = {});

}  // namespace rushlight::nn
