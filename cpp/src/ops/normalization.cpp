#include <array>
#include <limits>

#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/node.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/derivatives.h"
#include "ops/views.h"
#include "rushlight/autograd.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// What batch and group norm share. Inputs: x, weight, bias. The kernels take float32, and float64
/// is composed of other ops.
class Normalizing : public Op {
 public:
  Normalizing(double epsilon, double slope) : epsilon_(epsilon), slope_(slope) {}

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    return image_strides(shape, suggests_channels_last(inputs[0].array()));
  }

  void backward(BackwardCall& call) const override {
    if (call.gradient().dtype() == DType::Float64) return Op::backward(call);
    const Operands kept{call.kept(0), call.kept(1), call.kept(2), call.kept(3), call.kept(4)};
    const Dims order = order_for(kept.x);
    const Array& gradient = call.gradient(order);
    const NormArgs args = describe(kept, gradient);
    Array dscale = floats_beside(gradient, {args.channels});
    Array dshift = floats_beside(gradient, {args.channels});
    const auto kernel = [&](const Array& dx, Write write) {
      if (gradient.numel() > 0) {
        kernels_of(gradient).norm_gradient(
            {args, buffer_of(dx), buffer_of(dscale), buffer_of(dshift), write});
      } else {
        fill(dscale, 0);
        fill(dshift, 0);
      }
    };
    if (call.wants(0)) {
      call.write(0, order, kernel, gradient);
    } else {
      kernel({}, Write::Overwrite);
    }
    if (call.wants(1)) call.give(1, std::move(dscale));
    if (call.wants(2)) call.give(2, std::move(dshift));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor x = call.as_input(0, call.kept(0));
    const Tensor scale = per_channel(call.as_input(1, call.kept(1)), x);
    const auto [centre, variance, precision, normal] = standardized(x, call.kept(3), call.kept(4));

    Tensor dy = call.gradient();
    if (slope_ != 1) {
      const Tensor y = affine(normal, scale, per_channel(Tensor(call.kept(2)), x));
      dy = derivative({Formula::leaky_relu, slope_, 0, Term::Dx}, y, {}, dy);
    }
    const Dims others = Dims::ascending(x.rank()).without(1);
    if (call.wants(1)) call.give(1, sum(dy * normal, others));
    if (call.wants(2)) call.give(2, sum(dy, others));
    if (!call.wants(0)) return;
    const Tensor dnormal = affine(dy, scale, {});
    call.give(0, precision * (sizes_for(x.shape()).measure
                                  ? dnormal - average(dnormal) - normal * average(dnormal * normal)
                                  : dnormal));
  }

 protected:
  struct Operands {
    Array x, scale, shift, mean, variance;
  };

  /// Fills in the sizes, and whether it measures.
  virtual NormArgs sizes_for(const Dims& shape) const = 0;
  /// The means of the values that share their statistics, in a shape that broadcasts to x's.
  virtual Tensor average(const Tensor& x) const = 0;
  /// Whether the kernel takes x row-major, as it is, instead of channels-last.
  virtual bool is_planar(const Array& /*x*/) const { return false; }

  Operands checked_operands(const ForwardCall& call) const {
    const Array& x = call.input(0);
    const DType dtype = check_real(name(), "the input", x);
    if (x.rank() < 2)
      fail(ErrorKind::Shape, name(), ": the input must be (N, C, ...), but has shape ", x.shape());
    for (const Array& vector : std::span(call.inputs()).subspan(1)) {
      if (vector.defined() && vector.rank() == 1 && vector.size(0) != x.size(1)) {
        fail(ErrorKind::Shape, name(), ": input has ", x.size(1), " channels (shape ", x.shape(),
             ") but the layer expects ", vector.size(0));
      }
      check_optional_vector(name(), "each of the weight, bias and statistics", vector, x.size(1),
                            dtype);
    }
    return {
        laid_out(x, order_for(x)), contiguous(call.input(1)), contiguous(call.input(2)), {}, {}};
  }

  Array normalize(ForwardCall& call, const Operands& operands) const {
    const auto& [x, scale, shift, mean, variance] = operands;
    Array y = floats_beside(x, x.shape(), order_for(x));
    if (y.numel() > 0 && y.dtype() == DType::Float32) kernels_of(x).norm(describe(operands, y));
    if (y.numel() > 0 && y.dtype() == DType::Float64) compose(operands, y);
    call.keep({x, scale, shift, mean, variance});
    return y;
  }

 private:
  struct Standardized {
    Tensor centre, variance, precision, normal;
  };

  static Tensor per_channel(const Tensor& vector, const Tensor& x) {
    return vector.defined() ? reshape(vector, Dims::filled(x.rank(), 1).with(1, x.size(1)))
                            : vector;
  }

  static Tensor affine(const Tensor& x, const Tensor& scale, const Tensor& shift) {
    const Tensor scaled = scale.defined() ? x * scale : x;
    return shift.defined() ? scaled + shift : scaled;
  }

  /// Measured statistics are functions of x.
  Standardized standardized(const Tensor& x, const Array& given_mean,
                            const Array& given_variance) const {
    const bool measures = sizes_for(x.shape()).measure;
    const Tensor centre = measures ? average(x) : per_channel(Tensor(given_mean), x);
    const Tensor centred = x - centre;
    const Tensor variance =
        measures ? average(square(centred)) : per_channel(Tensor(given_variance), x);
    const Tensor precision = rsqrt(variance + epsilon_);
    return {centre, variance, precision, centred * precision};
  }

  void compose(const Operands& operands, const Array& y) const {
    const Tensor x(operands.x);
    const auto [centre, variance, precision, normal] =
        standardized(x, operands.mean, operands.variance);
    const Tensor result = affine(normal, per_channel(Tensor(operands.scale), x),
                                 per_channel(Tensor(operands.shift), x));
    evaluate({Formula::leaky_relu, slope_}, {physical(result.array())}, y);
    // Of the measured statistics, only a batch norm's vectors are read again.
    if (!sizes_for(x.shape()).measure || operands.mean.rank() != 1) return;
    copy(operands.mean, reshaped(centre.array(), operands.mean.shape()));
    copy(operands.variance, reshaped(variance.array(), operands.variance.shape()));
  }

  Dims order_for(const Array& x) const {
    return is_planar(x) ? Dims::ascending(x.rank()) : channels_last(x.rank());
  }

  NormArgs describe(const Operands& operands, const Array& y) const {
    NormArgs args = sizes_for(y.shape());
    args.epsilon = static_cast<float>(epsilon_);
    args.slope = static_cast<float>(slope_);
    args.planar = is_planar(operands.x);
    args.mean = buffer_of(operands.mean);
    args.variance = buffer_of(operands.variance);
    args.scale = buffer_of(operands.scale);
    args.shift = buffer_of(operands.shift);
    args.x = buffer_of(operands.x);
    args.y = buffer_of(y);
    return args;
  }

  double epsilon_, slope_;
};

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
  const auto flat = [&](const Tensor& vector) {
    return vector.defined() && vector.rank() > 1 ? reshape(vector, {size}) : vector;
  };
  return reshape(
      group_norm(reshape_for_reading(input, {-1, size}), flat(weight), flat(bias), {size, eps}),
      input.shape());
}

Tensor nn::rms_norm(const Tensor& input, const Dims& shape, const Tensor& weight,
                    std::optional<double> eps) {
  check_last_dims("rms_norm", input, shape, {weight});
  const double least = input.dtype() == DType::Float64 ? std::numeric_limits<double>::epsilon()
                                                       : std::numeric_limits<float>::epsilon();
  const Dims axes = Dims::ascending(input.rank()).slice(input.rank() - shape.size(), input.rank());
  const Tensor normal = input * rsqrt(mean(square(input), axes, true) + eps.value_or(least));
  if (!weight.defined()) return normal;
  // In place it stays in the cache, but a backward pass needs it as it is.
  return is_grad_enabled() ? normal * weight : mul_(normal, weight);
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
           {.rectifies = true}}};
}

}  // namespace rushlight
