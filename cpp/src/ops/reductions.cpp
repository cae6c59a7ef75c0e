#include <cmath>
#include <limits>

#include "array/compute.h"
#include "autograd/watcher.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// The axes that `dims` names, or all of them. A tensor without dimensions accepts dim 0.
Dims axes_of(std::string_view op, const Tensor& x, const Dims& dims) {
  Dims axes;
  for (const Index dim : dims) {
    const int axis = resolve_axis(op, dim, std::max(x.rank(), 1));
    if (axes.contains(axis)) fail(ErrorKind::Shape, op, ": dim ", axis, " appears twice in ", dims);
    axes.push_back(axis);
  }
  return dims.empty() || x.rank() == 0 ? Dims::ascending(x.rank()) : axes;
}

class Reducing : public Op {
 public:
  Reducing(std::string_view op_name, const Dims& axes, bool keepdim)
      : name_(op_name), axes_(axes), keepdim_(keepdim) {}

  std::string_view name() const override { return name_; }
  Record attributes() const override { return {{"dims", list_of(axes_)}, {"keepdim", keepdim_}}; }

 protected:
  const Dims& axes() const { return axes_; }
  Index count_in(const Dims& shape) const { return shape.pick(axes_).product(); }

  const Array& operand(const ForwardCall& call) const {
    check_arithmetic(name_, call.input(0));
    return call.input(0);
  }

  void check_not_empty(const Array& x) const {
    if (count_in(x.shape()) == 0) {
      fail(ErrorKind::Shape, name_, ": there is nothing to choose from along dims ", axes_,
           " of shape ", x.shape());
    }
  }

  Array without_axes(Array result) const {
    for (int axis = result.rank() - 1; axis >= 0 && !keepdim_; --axis) {
      if (axes_.contains(axis)) result = result.squeezed(axis);
    }
    return result;
  }

  Array with_axes(const Array& result, Dims input_shape) const {
    for (const Index axis : axes_) input_shape[axis] = 1;
    return reshaped(result, input_shape);
  }

 private:
  std::string_view name_;
  Dims axes_;
  bool keepdim_;
};

class Sum final : public Reducing {
 public:
  Sum(const Dims& axes, bool keepdim, bool averages)
      : Reducing(averages ? "mean" : "sum", axes, keepdim), averages_(averages) {}

  Array forward(ForwardCall& call) const override {
    if (averages_) check_real(name(), "the input", call.input(0));
    const Array& x = operand(call);
    return without_axes(reduced(x, axes(), Reduction::Sum, divisor(x.shape())));
  }

  void backward(BackwardCall& call) const override {
    const Dims& shape = call.input_shape(0);
    Array share = with_axes(call.gradient(), shape);
    if (averages_) share = reduced(share, {}, Reduction::Sum, divisor(shape));
    call.give(0, share.expanded(shape));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override { call.give_transpose(); }

 private:
  double divisor(const Dims& shape) const {
    return averages_ ? static_cast<double>(count_in(shape)) : 1;
  }

  bool averages_;
};

class Extreme final : public Reducing {
 public:
  Extreme(const Dims& axes, bool keepdim, Reduction reduction)
      : Reducing(reduction == Reduction::Max ? "amax" : "amin", axes, keepdim),
        reduction_(reduction) {}

  Array forward(ForwardCall& call) const override {
    const Array& x = operand(call);
    check_not_empty(x);
    call.keep({x});
    call.keep_result();
    return without_axes(reduced(x, axes(), reduction_));
  }

  /// Ties share the gradient evenly.
  void backward(BackwardCall& call) const override {
    const Array& x = call.kept(0);
    const Array chosen = places_of(call.kept(1), x);
    const Array share = reduced(chosen, axes(), Reduction::Sum);
    evaluate({Formula::div}, {with_axes(call.gradient(), x.shape()), share}, share);
    evaluate({Formula::mul}, {chosen, share}, chosen);
    call.give(0, chosen);
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor chosen(places_of(call.kept(1), call.kept(0)));
    const Tensor ties = sum(chosen, axes(), true);
    call.give(0, chosen * (reshape(call.gradient(), ties.shape()) / ties));
  }

 private:
  /// Ones where x has its extremes, and zeros elsewhere.
  Array places_of(const Array& extremes, const Array& x) const {
    Array places = empty_like(x, x.dtype());
    evaluate({Formula::eq}, {x, with_axes(extremes, x.shape())}, places);
    return places;
  }

  Reduction reduction_;
};

/// Along one axis, or along all in row-major order.
class Locate final : public Reducing {
 public:
  Locate(std::string_view op_name, const Dims& axes, bool keepdim, Reduction reduction)
      : Reducing(op_name, axes, keepdim), reduction_(reduction) {}

  Array forward(ForwardCall& call) const override {
    const Array& x = operand(call);
    check_not_empty(x);
    Dims order = Dims::ascending(x.rank());
    if (axes().size() == 1) order = with_innermost(x.order(), static_cast<int>(axes()[0]));
    Dims shape = x.shape();
    for (const Index axis : axes()) shape[axis] = 1;
    const Array rows = laid_out(reducible(x), order);
    const Array result = Array::empty(shape, order, DType::Int64, x.device());
    kernels_of(x).reduce({reduction_, rows.dtype(), result.numel(), count_in(x.shape()), 1, 1,
                          buffer_of(rows), buffer_of(result)});
    return without_axes(result);
  }

 private:
  Reduction reduction_;
};

/// Its gradient is the running sum from the other end.
class RunningSum final : public Op {
 public:
  RunningSum(int axis, bool from_end) : axis_(axis), from_end_(from_end) {}

  std::string_view name() const override { return from_end_ ? "cumsum_backward" : "cumsum"; }
  Record attributes() const override { return {{"dim", Index{axis_}}}; }

  Array forward(ForwardCall& call) const override {
    const Array& input = call.input(0);
    check_arithmetic(name(), input);
    const Dims order = input.order();
    const Array x = laid_out(converted(input, result_of(Reduction::Sum, input.dtype())), order);
    Array sums = Array::empty(x.shape(), order, x.dtype(), x.device());
    if (sums.numel() == 0) return sums;
    const Index length = sums.size(axis_);
    const Index inner = sums.strides()[axis_];
    kernels_of(x).scan({x.dtype(), x.numel() / (length * inner), length, inner, from_end_,
                        buffer_of(x), buffer_of(sums)});
    return sums;
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give(0, apply_op<RunningSum>({call.gradient()}, axis_, !from_end_));
  }

 private:
  int axis_;
  bool from_end_;
};

/// With no slope at zero, where the true one is infinite for an exponent below 1.
Tensor flat_power(const Tensor& x, double exponent) {
  if (!x.requires_grad() || exponent >= 1) return pow(x, exponent);
  return pow(masked_fill(x, eq(x, 0), 0), exponent);
}

/// Whether `any` and `all` can take an extreme, which needs no Int64 counts. An empty tensor has
/// none, and a graph must serve an empty batch too.
bool has_extremes(const Tensor& x) { return x.numel() > 0 && Watcher::current() == nullptr; }

/// Bytes that are nonzero where x is.
Tensor flags_of(const Tensor& x) { return x.dtype() == DType::UInt8 ? x : to(x, DType::Bool); }

Chosen values_at(const Tensor& x, Index dim, const Tensor& indices, bool keepdim) {
  const Tensor values = x.rank() > 0 ? gather(x, dim, indices) : clone(x);
  return keepdim ? Chosen{values, indices} : Chosen{squeeze(values, dim), squeeze(indices, dim)};
}

Tensor locate(std::string_view op, Reduction reduction, const Tensor& x, std::optional<Index> dim,
              bool keepdim) {
  return apply_op<Locate>({x}, op, axes_of(op, x, dim ? Dims{*dim} : Dims{}), keepdim, reduction);
}

}  // namespace

Tensor sum(const Tensor& x, const Dims& dims, bool keepdim) {
  return apply_op<Sum>({x}, axes_of("sum", x, dims), keepdim, false);
}

Tensor mean(const Tensor& x, const Dims& dims, bool keepdim) {
  return apply_op<Sum>({x}, axes_of("mean", x, dims), keepdim, true);
}

Tensor var(const Tensor& x, const Dims& dims, double correction, bool keepdim) {
  check_real("var", "the input", x.array());
  const auto count = static_cast<double>(x.shape().pick(axes_of("var", x, dims)).product());
  const Tensor total = sum(squared_deviations(x, dims), dims, keepdim);
  if (Watcher::current() == nullptr) return total / std::max(count - correction, 0.0);
  // A graph must clamp at other sizes too.
  return total / relu(full({}, count - correction, x.dtype(), x.device()));
}

Tensor deviation(const Tensor& x, const Dims& dims, double correction, bool keepdim) {
  return flat_power(var(x, dims, correction, keepdim), 0.5);
}

Tensor amax(const Tensor& x, const Dims& dims, bool keepdim) {
  return apply_op<Extreme>({x}, axes_of("amax", x, dims), keepdim, Reduction::Max);
}

Tensor amin(const Tensor& x, const Dims& dims, bool keepdim) {
  return apply_op<Extreme>({x}, axes_of("amin", x, dims), keepdim, Reduction::Min);
}

Tensor argmax(const Tensor& x, std::optional<Index> dim, bool keepdim) {
  return locate("argmax", Reduction::ArgMax, x, dim, keepdim);
}

Tensor argmin(const Tensor& x, std::optional<Index> dim, bool keepdim) {
  return locate("argmin", Reduction::ArgMin, x, dim, keepdim);
}

Tensor any(const Tensor& x, const Dims& dims, bool keepdim) {
  if (has_extremes(x)) return to(amax(flags_of(x), axes_of("any", x, dims), keepdim), DType::Bool);
  return gt(sum(to(x, DType::Bool), dims, keepdim), 0);
}

Tensor all(const Tensor& x, const Dims& dims, bool keepdim) {
  if (has_extremes(x)) return to(amin(flags_of(x), axes_of("all", x, dims), keepdim), DType::Bool);
  return bitwise_not(any(bitwise_not(to(x, DType::Bool)), dims, keepdim));
}

Tensor logsumexp(const Tensor& x, const Dims& dims, bool keepdim) {
  const double largest = x.dtype() == DType::Float64 ? std::numeric_limits<double>::max()
                                                     : std::numeric_limits<float>::max();
  const Tensor top = clamp(amax(x.detach(), dims, true), -largest, largest);
  const Tensor logarithm = log(sum(exp(x - top), dims, keepdim));
  return logarithm + reshape(top, logarithm.shape());
}

Tensor cumsum(const Tensor& x, Index dim, std::optional<DType> dtype) {
  if (dtype) return to(cumsum(to(x, *dtype), dim), *dtype);
  if (x.rank() == 0) return sum(x, axes_of("cumsum", x, {dim}));
  return apply_op<RunningSum>({x}, resolve_axis("cumsum", dim, x.rank()), false);
}

Tensor norm(const Tensor& x, double order, const Dims& dims, bool keepdim) {
  check_real("norm", "the input", x.array());
  if (!(order > 0))
    fail(ErrorKind::Unsupported, "norm: the order must be positive, but got ", order);
  if (order == 1) return sum(abs(x), dims, keepdim);
  if (std::isinf(order)) return amax(abs(x), dims, keepdim);
  const Tensor total = sum(order == 2 ? square(x) : flat_power(abs(x), order), dims, keepdim);
  return flat_power(total, 1 / order);
}

Chosen max(const Tensor& x, Index dim, bool keepdim) {
  return values_at(x, dim, argmax(x, dim, true), keepdim);
}
Chosen min(const Tensor& x, Index dim, bool keepdim) {
  return values_at(x, dim, argmin(x, dim, true), keepdim);
}

CatalogEntries reductions_entries() {
  const auto reduction = [](std::string_view name, decltype(sum)* function) -> CatalogEntry {
    return {name, "x", "dims keepdim",
            [=](const StoredCall& c) { return function(c[0], c.dims("dims"), c.flag("keepdim")); }};
  };
  const auto location = [](std::string_view name, decltype(argmax)* function) -> CatalogEntry {
    return {name, "x", "dims keepdim", [=](const StoredCall& c) {
              const Dims dims = c.dims("dims");
              return function(c[0], dims.size() == 1 ? std::optional(dims[0]) : std::nullopt,
                              c.flag("keepdim"));
            }};
  };
  return {reduction("sum", sum),
          reduction("mean", mean),
          reduction("amax", amax),
          reduction("amin", amin),
          location("argmax", argmax),
          location("argmin", argmin),
          {"cumsum", "x", "dim", [](const StoredCall& c) { return cumsum(c[0], c.dim()); }}};
}

}  // namespace rushlight
