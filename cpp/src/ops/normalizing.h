#pragma once

#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/strides.h"
#include "ops/checks.h"
#include "ops/derivatives.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {

/// What batch, group and RMS norm share. Inputs: x, weight and any bias. The kernels take float32,
/// and float64 is composed of other ops.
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
    if (wants_shift(call)) call.give(2, std::move(dshift));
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
    if (wants_shift(call)) call.give(2, sum(dy, others));
    if (!call.wants(0)) return;
    const Tensor dnormal = affine(dy, scale, {});
    call.give(0, precision * (sizes_for(x.shape()).measure ? dnormal - centre_of(dnormal) -
                                                                 normal * average(dnormal * normal)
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
  virtual Tensor centre_of(const Tensor& x) const { return average(x); }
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
    const Array shift = call.inputs().size() > 2 ? contiguous(call.input(2)) : Array();
    return {laid_out(x, order_for(x)), contiguous(call.input(1)), shift, {}, {}};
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
  static bool wants_shift(const auto& call) { return call.input_count() > 2 && call.wants(2); }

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
    const Tensor centre = measures ? centre_of(x) : per_channel(Tensor(given_mean), x);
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

}  // namespace rushlight
