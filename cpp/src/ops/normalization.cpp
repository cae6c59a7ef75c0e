#include <array>
#include <limits>

#include "array/compute.h"
#include "autograd/node.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/normalizing.h"
#include "ops/views.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// Further inputs: the running mean and variance, which training updates in place.
class BatchNorm final : public Normalizing {
 public:
  BatchNorm(const nn::BatchNormOptions& options, bool has_statistics)
      : Normalizing(options.eps, options.slope),
        options_(options),
        updates_statistics_(options.training && has_statistics) {}

  std::string_view name() const override { return "batch_norm"; }
  OpTraits traits() const override { return {.updates_statistics = updates_statistics_}; }
  Record attributes() const override {
    return {{"training", options_.training},
            {"momentum", options_.momentum},
            {"eps", options_.eps},
            {"unbiased", options_.unbiased},
            {"slope", options_.slope}};
  }

  /// Images without gaps keep their order, whatever the strides of their axes of size one suggest.
  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    const Array& x = inputs[0].array();
    if (x.is_contiguous()) return row_major_strides(shape);
    if (x.rank() >= 4 && x.is_dense_in(channels_last(x.rank()))) return image_strides(shape, true);
    return Normalizing::result_strides(inputs, shape);
  }

  Array forward(ForwardCall& call) const override {
    Operands operands = checked_operands(call);
    const Array& running_mean = call.input(3);
    const Array& running_variance = call.input(4);
    if (running_mean.defined() != running_variance.defined() ||
        (!options_.training && !running_mean.defined())) {
      fail(ErrorKind::Value,
           "batch_norm: running_mean and running_var go together, and evaluation needs them");
    }
    if (!options_.training) {
      // Copies, if kept: a training step may update the originals before the backward pass.
      operands.mean = call.recording() ? copy_of(running_mean) : contiguous(running_mean);
      operands.variance =
          call.recording() ? copy_of(running_variance) : contiguous(running_variance);
      return normalize(call, operands);
    }

    const Dims& shape = operands.x.shape();
    const Index count = sizes_for(shape).rows;
    if (count == 1) {
      fail(ErrorKind::Value,
           "batch_norm: training needs more than one value per channel, but the input has shape ",
           shape);
    }
    operands.mean = floats_beside(operands.x, {shape[1]});
    operands.variance = floats_beside(operands.x, {shape[1]});
    Array y = normalize(call, operands);
    if (running_mean.defined() && count > 0) {
      update(running_mean, operands.mean, 1);
      update(running_variance, operands.variance,
             options_.unbiased ? static_cast<double>(count) / static_cast<double>(count - 1) : 1);
    }
    return y;
  }

 private:
  NormArgs sizes_for(const Dims& shape) const override {
    NormArgs args{};
    args.slabs = args.group_size = 1;
    args.rows = shape.without(1).product();
    args.channels = shape[1];
    args.measure = options_.training;
    return args;
  }

  Tensor average(const Tensor& x) const override {
    return mean(x, Dims::ascending(x.rank()).without(1), true);
  }

  void update(const Array& running, const Array& measured, double correction) const {
    check_writable(name(), running);
    evaluate({Formula::weighted_sum, 1 - options_.momentum, options_.momentum * correction},
             {running, measured}, running);
    running.note_write();
  }

  nn::BatchNormOptions options_;
  bool updates_statistics_;
};

class GroupNorm final : public Normalizing {
 public:
  explicit GroupNorm(const nn::GroupNormOptions& options)
      : Normalizing(options.eps, options.slope), options_(options) {}

  std::string_view name() const override { return "group_norm"; }
  Record attributes() const override {
    return {{"group_size", options_.group_size}, {"eps", options_.eps}, {"slope", options_.slope}};
  }

  Array forward(ForwardCall& call) const override {
    if (options_.group_size < 1) {
      fail(ErrorKind::Value, "group_norm: a group needs at least one channel, but got ",
           options_.group_size);
    }
    Operands operands = checked_operands(call);
    const Dims shape{operands.x.size(0), (operands.x.size(1) - 1) / options_.group_size + 1};
    operands.mean = floats_beside(operands.x, shape);
    operands.variance = floats_beside(operands.x, shape);
    return normalize(call, operands);
  }

 private:
  NormArgs sizes_for(const Dims& shape) const override {
    NormArgs args{};
    args.slabs = shape[0];
    args.rows = shape.slice(2, shape.size()).product();
    args.channels = shape[1];
    args.group_size = std::min(options_.group_size, shape[1]);
    args.measure = true;
    return args;
  }

  Tensor average(const Tensor& x) const override {
    const Dims axes = Dims::ascending(x.rank());
    const Index channels = x.size(1);
    if (options_.group_size >= channels) return mean(x, axes.without(0), true);

    const Tensor means = x.rank() > 2 ? mean(x, axes.slice(2, x.rank()), true) : x;
    const auto over_groups = [&](Index first, Index count, Index size) {
      const Tensor part = narrow(means, 1, first, count * size);
      const Dims groups{x.size(0), count, size};
      return reshape(expand(mean(reshape(part, groups), {2}, true), groups), part.shape());
    };
    const Index rest = channels % options_.group_size;
    Tensor whole = over_groups(0, channels / options_.group_size, options_.group_size);
    return rest == 0 ? whole : cat(std::array{whole, over_groups(channels - rest, 1, rest)}, 1);
  }

  bool is_planar(const Array& x) const override {
    constexpr Index kShortestPlane = 64;
    return x.order() == Dims::ascending(x.rank()) && sizes_for(x.shape()).rows >= kShortestPlane;
  }

  nn::GroupNormOptions options_;
};

/// Of each row of a matrix. To the kernels it is a layer norm without a mean.
class RmsNorm final : public Normalizing {
 public:
  explicit RmsNorm(double eps) : Normalizing(eps, 1), eps_(eps) {}

  std::string_view name() const override { return "rms_norm"; }
  Record attributes() const override { return {{"eps", eps_}}; }

  Array forward(ForwardCall& call) const override {
    Operands operands = checked_operands(call);
    if (operands.x.rank() != 2)
      fail(ErrorKind::Shape, "rms_norm: needs rows, but got shape ", operands.x.shape());
    operands.variance = floats_beside(operands.x, {operands.x.size(0), 1});
    return normalize(call, operands);
  }

 private:
  NormArgs sizes_for(const Dims& shape) const override {
    NormArgs args{};
    args.slabs = shape[0];
    args.rows = 1;
    args.channels = args.group_size = shape[1];
    args.measure = true;
    return args;
  }

  Tensor average(const Tensor& x) const override { return mean(x, {1}, true); }
  Tensor centre_of(const Tensor& x) const override { return zeros({}, x.dtype(), x.device()); }

  double eps_;
};

Tensor as_vector(const Tensor& parameter) {
  return parameter.defined() ? flatten(parameter) : parameter;
}

/// For a norm over the last dimensions, which must be `shape`.
void check_last_dims(std::string_view op, const Tensor& input, const Dims& shape,
                     std::initializer_list<Tensor> parameters) {
  const DType dtype = check_real(op, "the input", input.array());
  const int leading = input.rank() - shape.size();
  if (shape.empty() || leading < 0 || input.shape().slice(leading, input.rank()) != shape ||
      shape.product() == 0) {
    fail(ErrorKind::Shape, op, ": the input's shape must end in ", shape, ", but is ",
         input.shape());
  }
  for (const Tensor& parameter : parameters) {
    if (!parameter.defined()) continue;
    check_float(op, "each of the weight and bias", parameter.array(), dtype);
    if (parameter.shape() != shape) {
      fail(ErrorKind::Shape, op, ": the weight and bias must have shape ", shape, ", but one has ",
           parameter.shape());
    }
  }
}

}  // namespace

Tensor nn::batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                      const Tensor& weight, const Tensor& bias, const BatchNormOptions& options) {
  for (const Tensor& statistic : {running_mean, running_var}) {
    if (statistic.defined() && statistic.requires_grad()) {
      fail(ErrorKind::Unsupported, "batch_norm: the running statistics cannot require grad");
    }
  }
  return apply_op<BatchNorm>({input, weight, bias, running_mean, running_var}, options,
                             running_mean.defined());
}

Tensor nn::group_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const GroupNormOptions& options) {
  return apply_op<GroupNorm>({input, weight, bias}, options);
}

Tensor nn::group_norm(const Tensor& input, Index num_groups, const Tensor& weight,
                      const Tensor& bias, double eps, double slope) {
  if (input.rank() < 2 || num_groups < 1 || input.size(1) % num_groups != 0) {
    fail(ErrorKind::Shape,
         "group_norm: the input must be (N, C, ...) with C a multiple of num_groups (", num_groups,
         "), but has shape ", input.shape());
  }
  return group_norm(input, weight, bias, {input.size(1) / num_groups, eps, slope});
}

Tensor nn::layer_norm(const Tensor& input, const Dims& shape, const Tensor& weight,
                      const Tensor& bias, double eps) {
  check_last_dims("layer_norm", input, shape, {weight, bias});
  const Index size = shape.product();
  const Tensor rows = reshape_for_reading(input, {-1, size});
  return reshape(group_norm(rows, as_vector(weight), as_vector(bias), {size, eps}), input.shape());
}

Tensor nn::rms_norm(const Tensor& input, const Dims& shape, const Tensor& weight,
                    std::optional<double> eps) {
  check_last_dims("rms_norm", input, shape, {weight});
  const double least = input.dtype() == DType::Float64 ? std::numeric_limits<double>::epsilon()
                                                       : std::numeric_limits<float>::epsilon();
  const Tensor rows = reshape_for_reading(input, {-1, shape.product()});
  return reshape(apply_op<RmsNorm>({rows, as_vector(weight)}, eps.value_or(least)), input.shape());
}

CatalogEntries normalization_entries() {
  const auto batch_normed = [](const StoredCall& c) {
    const bool training = c.flag("training");
    if (training && (c[3].defined() || c[4].defined()))
      fail(ErrorKind::Value, "batch_norm: a graph cannot update running statistics");
    return nn::batch_norm(
        c[0], c[3], c[4], c[1], c[2],
        {.training = training, .eps = c.number("eps"), .slope = c.number("slope")});
  };
  const auto group_normed = [](const StoredCall& c) {
    return nn::group_norm(c[0], c[1], c[2],
                          {c.integer("group_size"), c.number("eps"), c.number("slope")});
  };
  return {{"batch_norm",
           "x weight? bias? mean? variance?",
           "training eps slope",
           batch_normed,
           "`training` takes the batch's own statistics. `slope` is that of a leaky ReLU after it",
           {.rectifies = true}},
          {"group_norm",
           "x weight? bias?",
           "group_size eps slope",
           group_normed,
           "`group_size` counts channels. `slope` as above",
           {.rectifies = true}},
          {"rms_norm", "x weight?", "eps",
           [](const StoredCall& c) { return apply_op<RmsNorm>({c[0], c[1]}, c.number("eps")); },
           "Of each row of a matrix"}};
}

}  // namespace rushlight
