#include "bindings/nn/options.h"
#include "rushlight/nn/attention.h"

namespace rushlight::python {
namespace {

using nn::Pair;
using nn::Reduce;

void bind_layer_functions(py::module_& module) {
  module.def(
      "linear",
      [](const Tensor& input, const Tensor& weight, const MaybeTensor& bias) {
        return nn::linear(input, weight, bias);
      },
      "input"_a, "weight"_a, "bias"_a = py::none(), "input @ weight.T + bias");
  const auto def_conv = [&](const char* name, decltype(&nn::conv2d) convolve, const char* doc) {
    module.def(
        name,
        [=](const Tensor& input, const Tensor& weight, const MaybeTensor& bias, Pair stride,
            const Padding& padding, Pair dilation, Index groups) {
          return convolve(input, weight, bias, conv_options(stride, padding, dilation, groups));
        },
        "input"_a, "weight"_a, "bias"_a = py::none(), "stride"_a = 1, "padding"_a = 0,
        "dilation"_a = 1, "groups"_a = 1, doc);
  };
  def_conv("conv1d", nn::conv1d,
           "Cross-correlate (N, C, L) with a weight of shape (out, C / groups, k).");
  def_conv("conv2d", nn::conv2d,
           "Cross-correlate (N, C, H, W) with a weight of shape (out, C / groups, kH, kW).");
  module.def(
      "conv_transpose2d",
      [](const Tensor& input, const Tensor& weight, const MaybeTensor& bias, Pair stride,
         Pair padding, Pair output_padding, Index groups, Pair dilation) {
        return nn::conv_transpose2d(
            input, weight, bias, conv_options(stride, padding, dilation, groups, output_padding));
      },
      "input"_a, "weight"_a, "bias"_a = py::none(), "stride"_a = 1, "padding"_a = 0,
      "output_padding"_a = 0, "groups"_a = 1, "dilation"_a = 1,
      "The transpose of `conv2d`, with a weight of shape (C, out / groups, kH, kW).");
  module.def(
      "batch_norm",
      [](const Tensor& input, const MaybeTensor& mean, const MaybeTensor& variance,
         const MaybeTensor& weight, const MaybeTensor& bias, bool training, double momentum,
         double eps) {
        return nn::batch_norm(input, mean, variance, weight, bias, {training, momentum, eps});
      },
      "input"_a, "running_mean"_a, "running_var"_a, "weight"_a = py::none(), "bias"_a = py::none(),
      "training"_a = false, "momentum"_a = 0.1, "eps"_a = 1e-5,
      "(x - mean) / sqrt(var + eps) * weight + bias, per channel.");
  module.def(
      "group_norm",
      [](const Tensor& input, Index groups, const MaybeTensor& weight, const MaybeTensor& bias,
         double eps) { return nn::group_norm(input, groups, weight, bias, eps); },
      "input"_a, "num_groups"_a, "weight"_a = py::none(), "bias"_a = py::none(), "eps"_a = 1e-5,
      "(x - mean) / sqrt(var + eps) * weight + bias, per sample and group of channels.");
  module.def(
      "layer_norm",
      [](const Tensor& input, const Dims& shape, const MaybeTensor& weight, const MaybeTensor& bias,
         double eps) { return nn::layer_norm(input, shape, weight, bias, eps); },
      "input"_a, "normalized_shape"_a, "weight"_a = py::none(), "bias"_a = py::none(),
      "eps"_a = 1e-5, "(x - mean) / sqrt(var + eps) * weight + bias, over the last dimensions.");
  module.def(
      "rms_norm",
      [](const Tensor& input, const Dims& shape, const MaybeTensor& weight,
         std::optional<double> eps) { return nn::rms_norm(input, shape, weight, eps); },
      "input"_a, "normalized_shape"_a, "weight"_a = py::none(), "eps"_a = py::none(),
      "x / sqrt(mean(x ** 2) + eps) * weight, over the last dimensions. By default eps is "
      "finfo(x.dtype).eps.");
  module.def("normalize", nn::normalize, "input"_a, "p"_a = 2.0, "dim"_a = 1, "eps"_a = 1e-12,
             "x / max(norm(x), eps) along `dim`.");
  module.def("one_hot", nn::one_hot, "tensor"_a, "num_classes"_a = -1,
             "For each label, a row of int64 zeros with a one at that label.");
}

void bind_resizing(py::module_& module) {
  for (const auto& [name, pool] :
       {std::pair("max_pool1d", &nn::max_pool1d), std::pair("max_pool2d", &nn::max_pool2d)}) {
    module.def(
        name,
        [pool = pool](const Tensor& input, Pair kernel, std::optional<Pair> stride, Pair padding,
                      Pair dilation, bool ceil_mode, bool return_indices) {
          return pool(input, max_pool_options(kernel, stride, padding, dilation, ceil_mode,
                                              return_indices));
        },
        "input"_a, "kernel_size"_a, "stride"_a = py::none(), "padding"_a = 0, "dilation"_a = 1,
        "ceil_mode"_a = false, "return_indices"_a = false,
        "The maximum of each window. The first of tied maxima gets the gradient.");
  }
  module.def(
      "pad",
      [](const Tensor& input, const std::vector<Index>& widths, std::string_view mode,
         std::optional<double> value) { return nn::pad(input, widths, mode, value.value_or(0)); },
      "input"_a, "pad"_a, "mode"_a = "constant", "value"_a = py::none(),
      "Widen the last dimensions by (before, after, ...), the last first. Negative widths crop.");
  module.def(
      "avg_pool2d",
      [](const Tensor& input, Pair kernel, std::optional<Pair> stride, Pair padding, bool ceil_mode,
         bool count_include_pad, std::optional<Index> divisor) {
        return nn::avg_pool2d(input, avg_pool_options(kernel, stride, padding, ceil_mode,
                                                      count_include_pad, divisor));
      },
      "input"_a, "kernel_size"_a, "stride"_a = py::none(), "padding"_a = 0, "ceil_mode"_a = false,
      "count_include_pad"_a = true, "divisor_override"_a = py::none(), "The mean of each window.");
  module.def("adaptive_avg_pool2d", nn::adaptive_avg_pool2d, "input"_a, "output_size"_a,
             "Means over as many windows as give `output_size`.");
  module.def(
      "interpolate",
      [](const Tensor& input, const Numbers<Index>& size, const Numbers<double>& factor,
         std::string_view mode, std::optional<bool> align_corners) {
        require_nearest(mode, align_corners);
        return nn::interpolate(input, size, factor);
      },
      "input"_a, "size"_a = py::none(), "scale_factor"_a = py::none(), "mode"_a = "nearest",
      "align_corners"_a = py::none(), "Resize by nearest neighbour.");
}

void bind_activations(py::module_& module) {
  module.def(
      "relu",
      [](const Tensor& input, bool inplace) { return inplace ? relu_(input) : relu(input); },
      "input"_a, "inplace"_a = false, "max(x, 0)");
  module.def("leaky_relu", nn::leaky_relu, "input"_a, "negative_slope"_a = 0.01,
             "inplace"_a = false, "x if x > 0, else negative_slope * x");
  module.def("elu", nn::elu, "input"_a, "alpha"_a = 1.0, "inplace"_a = false,
             "x if x > 0, else alpha * (exp(x) - 1)");
  module.def("gelu", nn::gelu, "input"_a, py::kw_only(), "approximate"_a = "none",
             "x * Phi(x), with Phi the normal distribution, or its 'tanh' approximation.");
  module.def("glu", nn::glu, "input"_a, "dim"_a = -1,
             "a * sigmoid(b), of the two halves along `dim`.");
  module.def("silu", nn::silu, "input"_a, "inplace"_a = false, "x * sigmoid(x)");
  module.def("softplus", nn::softplus, "input"_a, "beta"_a = 1.0, "threshold"_a = 20.0,
             "log(1 + exp(beta * x)) / beta");
  module.def("dropout", nn::dropout, "input"_a, "p"_a = 0.5, "training"_a = true,
             "inplace"_a = false,
             "Zero each element with probability p, and scale the others by 1 / (1 - p).");
  module.def("dropout2d", nn::dropout2d, "input"_a, "p"_a = 0.5, "training"_a = true,
             "inplace"_a = false, "As `dropout`, for whole channels.");
  module.def("sigmoid", sigmoid, "input"_a, "1 / (1 + exp(-x))");
  module.def("tanh", tanh, "input"_a, "The hyperbolic tangent.");
  module.def("softmax", nn::softmax, "input"_a, "dim"_a = py::none(),
             "exp(x) / sum(exp(x)) along `dim`.");
  module.def("log_softmax", nn::log_softmax, "input"_a, "dim"_a = py::none(),
             "x - log(sum(exp(x))) along `dim`.");
}

void bind_attention(py::module_& module) {
  module.def(
      "scaled_dot_product_attention",
      [](const Tensor& query, const Tensor& key, const Tensor& value, const MaybeTensor& mask,
         double dropout_p, bool is_causal, std::optional<double> scale, bool enable_gqa) {
        return nn::scaled_dot_product_attention(query, key, value, mask,
                                                {dropout_p, is_causal, scale, enable_gqa});
      },
      "query"_a, "key"_a, "value"_a, "attn_mask"_a = py::none(), "dropout_p"_a = 0.0,
      "is_causal"_a = false, py::kw_only(), "scale"_a = py::none(), "enable_gqa"_a = false,
      "softmax(query @ key.mT * scale + attn_mask) @ value, for (..., heads, positions, "
      "features).");
}

void bind_loss_functions(py::module_& module) {
  module.def("mse_loss", nn::mse_loss, "input"_a, "target"_a, py::kw_only(), "reduction"_a = "mean",
             "(input - target) ** 2. The shapes must be equal.");
  module.def("l1_loss", nn::l1_loss, "input"_a, "target"_a, py::kw_only(), "reduction"_a = "mean",
             "|input - target|");
  module.def("smooth_l1_loss", nn::smooth_l1_loss, "input"_a, "target"_a, py::kw_only(),
             "reduction"_a = "mean", "beta"_a = 1.0,
             "d ** 2 / (2 * beta) for a difference d below beta, else |d| - beta / 2.");
  module.def("huber_loss", nn::huber_loss, "input"_a, "target"_a, "reduction"_a = "mean",
             "delta"_a = 1.0,
             "d ** 2 / 2 for a difference d below delta, else delta * (|d| - delta / 2).");
  module.def(
      "binary_cross_entropy_with_logits",
      [](const Tensor& input, const Tensor& target, const MaybeTensor& weight, Reduce reduction,
         const MaybeTensor& pos_weight) {
        return nn::binary_cross_entropy_with_logits(input, target, weight, reduction, pos_weight);
      },
      "input"_a, "target"_a, "weight"_a = py::none(), py::kw_only(), "reduction"_a = "mean",
      "pos_weight"_a = py::none(), "`binary_cross_entropy` of sigmoid(input), without overflow.");
  module.def(
      "binary_cross_entropy",
      [](const Tensor& input, const Tensor& target, const MaybeTensor& weight, Reduce reduction) {
        return nn::binary_cross_entropy(input, target, weight, reduction);
      },
      "input"_a, "target"_a, "weight"_a = py::none(), py::kw_only(), "reduction"_a = "mean",
      "-(target * log(input) + (1 - target) * log(1 - input)), with each logarithm at least -100.");
  module.def(
      "nll_loss",
      [](const Tensor& input, const Tensor& target, const MaybeTensor& weight, Index ignore_index,
         Reduce reduction) {
        return nn::nll_loss(input, target, weight, {ignore_index, reduction});
      },
      "input"_a, "target"_a, "weight"_a = py::none(), py::kw_only(), "ignore_index"_a = -100,
      "reduction"_a = "mean",
      "-weight[label] * input[label], for log-probabilities of shape (N, C, ...).");
  module.def(
      "cross_entropy",
      [](const Tensor& input, const Tensor& target, const MaybeTensor& weight, Index ignore_index,
         Reduce reduction, double smoothing) {
        return nn::cross_entropy(input, target, weight, {ignore_index, reduction, smoothing});
      },
      "input"_a, "target"_a, "weight"_a = py::none(), py::kw_only(), "ignore_index"_a = -100,
      "reduction"_a = "mean", "label_smoothing"_a = 0.0,
      "`nll_loss` of `log_softmax`. The target is labels, or probabilities.");
}

}  // namespace

void bind_functional(py::module_& module) {
  bind_layer_functions(module);
  bind_resizing(module);
  bind_activations(module);
  bind_attention(module);
  bind_loss_functions(module);
}

}  // namespace rushlight::python
