#include "rushlight/nn/layers.h"

#include <cmath>

#include "nn/parameters.h"
#include "ops/embedding.h"
#include "ops/images.h"
#include "rushlight/nn/init.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

/// PyTorch's default: both uniform within the inverse root of the fan.
void draw_weights(const Tensor& weight, const Tensor& bias) {
  const Index fan = init::fan_of(weight, init::Fan::In);
  const double bound = fan > 0 ? 1 / std::sqrt(static_cast<double>(fan)) : 0;
  init::uniform_(weight, -bound, bound);
  if (bias.defined()) init::uniform_(bias, -bound, bound);
}

void check_norm(const Dims& shape, double eps) {
  if (shape.product() < 1 || !(eps >= 0)) {
    fail(ErrorKind::Value, "norm: needs positive sizes and an eps of 0 or more, but got ", shape,
         " and ", eps);
  }
}

}  // namespace

Linear::Linear(Index inputs, Index outputs, bool with_bias)
    : in_features(inputs), out_features(outputs) {
  if (inputs < 0 || outputs < 0) {
    fail(ErrorKind::Value, "Linear: feature counts cannot be negative, but got ", inputs, " and ",
         outputs);
  }
  register_parameter("weight", weight = new_parameter({outputs, inputs}));
  register_parameter("bias", bias = with_bias ? new_parameter({outputs}) : Tensor());
  reset_parameters();
}

void Linear::reset_parameters() { draw_weights(weight, bias); }
Tensor Linear::forward(const Tensor& input) { return linear(input, weight, bias); }

Convolution::Convolution(Form form, Index inputs, Index outputs, Pair kernel,
                         const ConvOptions& settings, bool with_bias)
    : in_channels(inputs), out_channels(outputs), kernel_size(kernel), options(settings) {
  const Index groups = options.groups;
  if (inputs < 1 || outputs < 1 || groups < 1 || inputs % groups != 0 || outputs % groups != 0) {
    fail(ErrorKind::Value, "convolution: in_channels (", inputs, ") and out_channels (", outputs,
         ") must be positive multiples of groups (", groups, ")");
  }
  check_pair("convolution", "kernel_size", kernel, 1);
  Dims shape =
      form == Form::Transposed2d ? Dims{inputs, outputs / groups} : Dims{outputs, inputs / groups};
  if (form != Form::Plain1d) shape.push_back(kernel.y);
  shape.push_back(kernel.x);
  register_parameter("weight", weight = new_parameter(shape));
  register_parameter("bias", bias = with_bias ? new_parameter({outputs}) : Tensor());
  reset_parameters();
}

void Convolution::reset_parameters() { draw_weights(weight, bias); }
Tensor Conv1d::forward(const Tensor& input) { return conv1d(input, weight, bias, options); }
Tensor Conv2d::forward(const Tensor& input) { return conv2d(input, weight, bias, options); }
Tensor ConvTranspose2d::forward(const Tensor& input) {
  return conv_transpose2d(input, weight, bias, options);
}

Embedding::Embedding(Index rows, Index columns, std::optional<Index> padding_row)
    : Embedding({empty({rows, columns}), false}, padding_row) {
  reset_parameters();
}

Embedding::Embedding(const Pretrained& table, std::optional<Index> padding_row)
    : padding_idx(checked_padding("Embedding", table.embeddings, padding_row)),
      num_embeddings(table.embeddings.size(0)),
      embedding_dim(table.embeddings.size(1)) {
  register_parameter("weight", weight = Tensor::parameter(table.embeddings, !table.freeze));
}

void Embedding::reset_parameters() {
  init::normal_(weight);
  if (padding_idx) init::constant_(select(weight, 0, *padding_idx), 0);
}

Tensor Embedding::forward(const Tensor& input) { return embedding(input, weight, padding_idx); }

Norm::Norm(const Dims& shape, const NormSettings& settings, std::string weight_name,
           std::string bias_name)
    : eps(settings.eps) {
  check_norm(shape, eps);
  if (settings.affine) weight = Tensor::parameter(ones(shape));
  if (settings.affine && settings.bias) bias = Tensor::parameter(zeros(shape));
  register_parameter(std::move(weight_name), weight);
  register_parameter(std::move(bias_name), bias);
}

void Norm::reset_parameters() {
  if (weight.defined()) init::constant_(weight, 1);
  if (bias.defined()) init::constant_(bias, 0);
}

BatchNorm::BatchNorm(Index features, const BatchNormSettings& settings, int least_rank,
                     int most_rank)
    : Norm({features}, settings.norm),
      num_features(features),
      momentum(settings.momentum),
      track_running_stats(settings.track_running_stats),
      least_rank_(least_rank),
      most_rank_(most_rank) {
  const bool tracks = track_running_stats;
  register_buffer("running_mean", running_mean = tracks ? zeros({features}) : Tensor());
  register_buffer("running_var", running_var = tracks ? ones({features}) : Tensor());
  register_buffer("num_batches_tracked",
                  num_batches_tracked = tracks ? zeros({}, DType::Int64) : Tensor());
}

void BatchNorm::reset_running_stats() const {
  if (running_mean.defined()) init::constant_(running_mean, 0);
  if (running_var.defined()) init::constant_(running_var, 1);
  if (num_batches_tracked.defined()) init::constant_(num_batches_tracked, 0);
}

void BatchNorm::reset_parameters() {
  Norm::reset_parameters();
  reset_running_stats();
}

Tensor BatchNorm::normalize(const Tensor& input, double slope) {
  if (input.rank() < least_rank_ || input.rank() > most_rank_) {
    fail(ErrorKind::Shape, "batch_norm: the input must be ",
         least_rank_ == 4 ? "(N, C, H, W)" : "(N, C) or (N, C, L)", ", but has shape ",
         input.shape());
  }
  const bool counts = training && track_running_stats && num_batches_tracked.defined();
  const bool uses_running = !training || track_running_stats;
  const BatchNormOptions options{
      .training = training || !running_mean.defined(),
      .momentum = momentum ? *momentum
                  : counts ? 1 / (num_batches_tracked.item().real() + 1)
                           : 0,
      .eps = eps,
      .slope = slope,
  };
  Tensor result = batch_norm(input, uses_running ? running_mean : Tensor(),
                             uses_running ? running_var : Tensor(), weight, bias, options);
  if (counts) add_(num_batches_tracked, 1);
  return result;
}

GroupNorm::GroupNorm(Index groups, Index channels, const NormSettings& settings)
    : Norm({channels}, settings), num_groups(groups), num_channels(channels) {
  if (groups < 1 || channels % groups != 0) {
    fail(ErrorKind::Value, "GroupNorm: num_channels (", channels,
         ") must be a multiple of num_groups (", groups, ")");
  }
}

Tensor GroupNorm::normalize(const Tensor& input, double slope) {
  return group_norm(input, num_groups, weight, bias, eps, slope);
}

Tensor LayerNorm::normalize(const Tensor& input, double slope) {
  const Tensor result = layer_norm(input, normalized_shape, weight, bias, eps);
  return slope == 1 ? result : leaky_relu(result, slope, true);
}

RMSNorm::RMSNorm(const Dims& shape, std::optional<double> epsilon, bool affine)
    : normalized_shape(shape), eps(epsilon) {
  check_norm(shape, eps.value_or(0));
  register_parameter("weight", weight = affine ? Tensor::parameter(ones(shape)) : Tensor());
}

void RMSNorm::reset_parameters() {
  if (weight.defined()) init::constant_(weight, 1);
}

Tensor RMSNorm::forward(const Tensor& input) {
  return rms_norm(input, normalized_shape, weight, eps);
}

Tensor MaxPool1d::forward(const Tensor& input) { return max_pool1d(input, options); }
Tensor MaxPool2d::forward(const Tensor& input) { return max_pool2d(input, options); }
Tensor AvgPool2d::forward(const Tensor& input) { return avg_pool2d(input, options); }
Tensor AdaptiveAvgPool2d::forward(const Tensor& input) {
  return adaptive_avg_pool2d(input, output_size);
}
Tensor Upsample::forward(const Tensor& input) { return interpolate(input, size, scale_factor); }
Tensor Flatten::forward(const Tensor& input) { return flatten(input, start_dim, end_dim); }
Tensor Unflatten::forward(const Tensor& input) { return unflatten(input, dim, unflattened_size); }

Tensor ReLU::forward(const Tensor& input) { return inplace ? relu_(input) : relu(input); }
Tensor LeakyReLU::forward(const Tensor& input) {
  return leaky_relu(input, negative_slope, inplace);
}
Tensor ELU::forward(const Tensor& input) { return elu(input, alpha, inplace); }
Tensor GELU::forward(const Tensor& input) { return gelu(input, approximate); }
Tensor GLU::forward(const Tensor& input) { return glu(input, dim); }
Tensor SiLU::forward(const Tensor& input) { return silu(input, inplace); }
Tensor Softplus::forward(const Tensor& input) { return softplus(input, beta, threshold); }
Tensor Sigmoid::forward(const Tensor& input) { return sigmoid(input); }
Tensor Tanh::forward(const Tensor& input) { return tanh(input); }
Tensor Softmax::forward(const Tensor& input) { return softmax(input, dim); }
Tensor LogSoftmax::forward(const Tensor& input) { return log_softmax(input, dim); }

Dropout::Dropout(double probability, bool in_place) : p(probability), inplace(in_place) {
  if (!(p >= 0 && p <= 1)) fail(ErrorKind::Value, "Dropout: p must lie in [0, 1], but got ", p);
}

Tensor Dropout::forward(const Tensor& input) { return dropout(input, p, training, inplace); }
Tensor Dropout2d::forward(const Tensor& input) { return dropout2d(input, p, training, inplace); }

}  // namespace rushlight::nn
