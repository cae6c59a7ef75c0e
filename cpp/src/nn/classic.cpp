#include "rushlight/classic.h"

#include <array>
#include <cmath>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/images.h"
#include "ops/promotion.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight::classic {
namespace {

Index ceil_div(Index a, Index b) { return (a - 1) / b + 1; }

void check_samples(std::string_view op, const Tensor& x) {
  if (x.rank() < 2)
    fail(ErrorKind::Shape, op, ": the input must be (N, d, h, w), but has shape ", x.shape());
}

void check_channels(std::string_view layer, const Tensor& x, Index channels) {
  check_samples(layer, x);
  if (x.size(1) != channels) {
    fail(ErrorKind::Shape, layer, ": input has ", x.size(1), " channels (shape ", x.shape(),
         ") but the layer expects ", channels);
  }
}

/// How many inputs meet in one output of a transposed convolution.
Index transposed_fan(Index inputs, Pair kernel, Pair stride) {
  check_pair("DECONV", "stride", stride, 1);
  return Dims{inputs, ceil_div(kernel.y, stride.y), ceil_div(kernel.x, stride.x)}.product();
}

Tensor shaped_like(std::string_view op, const Tensor& x, const Tensor& target) {
  if (x.rank() == 0 || target.rank() == 0 || target.size(0) != x.size(0) ||
      target.numel() != x.numel()) {
    fail(ErrorKind::Shape, op, ": the input has shape ", x.shape(), " but the target has shape ",
         target.shape(), "; they need the same batch, and as many values per sample");
  }
  return rushlight::reshape(to(target, real_dtype(x.dtype())), x.shape());
}

}  // namespace

Weighted::Weighted(std::string_view layer, const Dims& shape, Index fan, std::string initialiser)
    : init(std::move(initialiser)) {
  for (const Index size : shape) positive(layer, "every size", size);
  if (init != "he" && init != "xavier")
    fail(ErrorKind::Value, layer, ": init must be 'he' or 'xavier', but got '", init, "'");
  const double variance = (init == "he" ? 2.0 : 1.0) / static_cast<double>(fan);
  register_parameter("weight", weight = Tensor::parameter(randn(shape, 0, std::sqrt(variance))));
}

FC::FC(Index inputs, Index outputs, std::string initialiser)
    : Weighted("FC", {outputs, inputs}, inputs, std::move(initialiser)),
      ins(inputs),
      outs(outputs) {}

Tensor FC::forward(const Tensor& input) {
  check_samples("FC", input);
  const Tensor rows = nn::linear(flatten(input, 1), weight);
  return rushlight::reshape(rows, {rows.size(0), rows.size(1), 1, 1});
}

CONV::CONV(Index inputs, Index kernels, Pair size, Pair stride, Pair padding, double padding_value,
           std::string initialiser)
    : Weighted("CONV", {kernels, inputs, size.y, size.x}, Dims{inputs, size.y, size.x}.product(),
               std::move(initialiser)),
      in_channels(inputs),
      count(kernels),
      kernel(size),
      options{.stride = stride, .padding = padding, .padding_value = padding_value} {}

Tensor CONV::forward(const Tensor& input) { return nn::conv2d(input, weight, {}, options); }

DECONV::DECONV(Index inputs, Index kernels, Pair size, Pair stride, Pair padding,
               std::string initialiser)
    : Weighted("DECONV", {inputs, kernels, size.y, size.x}, transposed_fan(inputs, size, stride),
               std::move(initialiser)),
      in_channels(inputs),
      count(kernels),
      kernel(size),
      options{.stride = stride, .padding = padding} {}

Tensor DECONV::forward(const Tensor& input) {
  return nn::conv_transpose2d(input, weight, {}, options);
}

BIAS::BIAS(Index size, bool in_place)
    : channels(positive("BIAS", "channels", size)), inplace(in_place) {
  register_parameter("bias", bias = Tensor::parameter(zeros({size})));
}

Tensor BIAS::forward(const Tensor& input) {
  check_channels("BIAS", input, bias.numel());
  const Tensor per_channel =
      rushlight::reshape(bias, Dims::filled(input.rank() - 1, 1).with(0, -1));
  return inplace ? add_(input, per_channel) : input + per_channel;
}

POOLING::POOLING(Pair size, std::string_view how, std::optional<Pair> stride)
    : options{.kernel = size,
              .stride = stride.value_or(size),
              .rounding = nn::Rounding::Clipped,
              .count_padding = false},
      averages_(how == "mean") {
  if (how != "max" && how != "mean")
    fail(ErrorKind::Value, "POOLING: kind must be 'max' or 'mean', but got '", how, "'");
}

Tensor POOLING::forward(const Tensor& input) {
  return (averages_ ? nn::avg_pool2d : nn::max_pool2d)(input, options);
}

EXT::EXT(Pair block) : fill(block) { check_pair("EXT", "fill", fill, 1); }

Tensor EXT::forward(const Tensor& input) {
  return nn::interpolate(input, {}, {static_cast<double>(fill.y), static_cast<double>(fill.x)});
}

BN::BN(Index size, double kept, double epsilon)
    : Norm({size}, {epsilon}, "scale", "shift"), channels(size), delta(kept) {
  register_buffer("running_mean", running_mean = zeros({size}));
  register_buffer("running_var", running_var = ones({size}));
}

Tensor BN::normalize(const Tensor& input, double slope) {
  return nn::batch_norm(
      input, running_mean, running_var, weight, bias,
      {.training = training, .momentum = 1 - delta, .eps = eps, .unbiased = false, .slope = slope});
}

GN::GN(Index size, Index channels_per_group, double epsilon)
    : Norm({ceil_div(positive("GN", "channels", size),
                     positive("GN", "group_size", channels_per_group))},
           {epsilon}, "scale", "shift"),
      channels(size),
      group_size(channels_per_group) {}

Tensor GN::normalize(const Tensor& input, double slope) {
  check_channels("GN", input, channels);
  const auto per_channel = [&](const Tensor& per_group) {
    const Tensor grid = expand(unsqueeze(per_group, 1), {-1, std::min(group_size, channels)});
    return narrow(flatten(grid), 0, 0, channels);
  };
  return nn::group_norm(input, per_channel(weight), per_channel(bias), {group_size, eps, slope});
}

Tensor SOFTMAX::forward(const Tensor& input) { return nn::softmax(input, 1); }
Tensor SIGMOID::forward(const Tensor& input) { return inplace ? sigmoid_(input) : sigmoid(input); }
Tensor TANH::forward(const Tensor& input) { return inplace ? tanh_(input) : tanh(input); }

Tensor reshape(const Tensor& x, Index d, Index h, Index w, bool in_place) {
  check_samples("reshape", x);
  const Dims shape{x.size(0), d, h, w};
  return view(in_place ? x : row_major_copy(x), shape);
}

Tensor toshape(const Tensor& x, Index d, Index h, Index w) {
  if (x.rank() != 4 || x.shape().without(0).product() == 0) {
    fail(ErrorKind::Shape,
         "toshape: the input must be (N, d, h, w) with values in it, but has shape ", x.shape());
  }
  const Dims wanted{x.size(0), d, h, w};
  const auto crop = [&](Tensor tensor) {
    for (int axis = 1; axis < 4; ++axis) {
      if (tensor.size(axis) > wanted[axis]) tensor = narrow(tensor, axis, 0, wanted[axis]);
    }
    return tensor;
  };
  Dims counts = Dims::filled(4, 1);
  for (int axis = 1; axis < 4; ++axis)
    counts[axis] = ceil_div(positive("toshape", "every size", wanted[axis]), x.size(axis));
  return crop(repeat(crop(x), counts));
}

Tensor dcat(const Tensor& x, const Tensor& y) { return cat(std::array{x, y}, 1); }

Tensor MSEloss(const Tensor& x, const Tensor& target) {
  return nn::mse_loss(x, shaped_like("MSEloss", x, target));
}

Tensor BCEloss(const Tensor& x, const Tensor& target) {
  constexpr double kMargin = 1e-7;
  check_real("BCEloss", "the input", x.array());
  return mean(map({Formula::binary_cross_entropy},
                  {clamp(x, kMargin, 1 - kMargin), shaped_like("BCEloss", x, target)}));
}

}  // namespace rushlight::classic
