#include <cmath>

#include "array/compute.h"
#include "array/host.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/promotion.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// Without a value, the memory stays as it is.
class Full final : public Op {
 public:
  Full(const Dims& shape, std::optional<Scalar> value, DType dtype, Device device)
      : shape_(shape), value_(value), dtype_(dtype), device_(device) {}

  std::string_view name() const override { return "full"; }
  Record attributes() const override {
    return {{"shape", list_of(shape_)},
            {"value", field_of(value_.value_or(0))},
            {"dtype", name_of(dtype_)}};
  }

  Array forward(ForwardCall& /*call*/) const override {
    Array result = Array::empty(shape_, dtype_, device_);
    if (value_) fill(result, *value_);
    return result;
  }

 private:
  Dims shape_;
  std::optional<Scalar> value_;
  DType dtype_;
  Device device_;
};

Array sequence(SequenceArgs args, Device device) {
  Array result = Array::empty({args.count}, args.dtype, device);
  args.out = buffer_of(result);
  if (args.count > 0) kernels_of(result).sequence(args);
  return result;
}

/// Only float64 is named, since files without the attribute mean float32.
Record with_real_dtype(Record attributes, DType real) {
  if (real == DType::Float64) attributes.set("dtype", name_of(real));
  return attributes;
}

std::optional<DType> optional_dtype(const StoredCall& call) {
  return call.find("dtype") != nullptr ? std::optional(dtype_from(call)) : std::nullopt;
}

class Arange final : public Op {
 public:
  Arange(Scalar start, Scalar end, Scalar step, DType real, Device device)
      : start_(start), end_(end), step_(step), real_(real), device_(device) {}

  std::string_view name() const override { return "arange"; }
  Record attributes() const override {
    return with_real_dtype(
        {{"start", field_of(start_)}, {"end", field_of(end_)}, {"step", field_of(step_)}}, real_);
  }

  Array forward(ForwardCall& /*call*/) const override {
    const double first = start_.real();
    const double pace = step_.real();
    const bool real = start_.is_real() || end_.is_real() || step_.is_real();
    Index span = 0;
    const bool exact = !real && !__builtin_sub_overflow(end_.integer(), start_.integer(), &span);
    const double count =
        std::ceil((exact ? static_cast<double>(span) : end_.real() - first) / pace);
    if (!(count >= 0 && count < 1e18)) {
      fail(ErrorKind::Value, "arange: steps of ", pace, " do not lead from ", first, " to ",
           end_.real());
    }
    return sequence({real ? real_ : DType::Int64,
                     static_cast<Index>(count),
                     start_.integer(),
                     step_.integer(),
                     first,
                     pace,
                     first + (count - 1) * pace,
                     {}},
                    device_);
  }

 private:
  Scalar start_, end_, step_;
  DType real_;
  Device device_;
};

class Linspace final : public Op {
 public:
  Linspace(double start, double end, Index steps, DType real, Device device)
      : start_(start), end_(end), steps_(steps), real_(real), device_(device) {}

  std::string_view name() const override { return "linspace"; }
  Record attributes() const override {
    return with_real_dtype({{"start", start_}, {"end", end_}, {"steps", steps_}}, real_);
  }

  Array forward(ForwardCall& /*call*/) const override {
    const double pace = steps_ > 1 ? (end_ - start_) / static_cast<double>(steps_ - 1) : 0;
    return sequence({real_, steps_, 0, 0, start_, pace, steps_ > 1 ? end_ : start_, {}}, device_);
  }

 private:
  double start_, end_;
  Index steps_;
  DType real_;
  Device device_;
};

}  // namespace

Tensor empty(const Dims& shape, DType dtype, Device device) {
  return apply_op<Full>({}, shape, std::nullopt, dtype, device);
}

Tensor full(const Dims& shape, Scalar value, DType dtype, Device device) {
  check_holds("full", dtype, value);
  return apply_op<Full>({}, shape, value, dtype, device);
}

Tensor zeros(const Dims& shape, DType dtype, Device device) {
  return full(shape, 0, dtype, device);
}
Tensor ones(const Dims& shape, DType dtype, Device device) { return full(shape, 1, dtype, device); }

template <class T>
Tensor tensor(const Dims& shape, const std::vector<T>& values, Device device) {
  if (shape.product() != std::ssize(values)) {
    fail(ErrorKind::Shape, "tensor: shape ", shape, " does not hold ", values.size(), " values");
  }
  const Array result = Array::empty(shape, dtype_of<T>(), device);
  copy(result, host_array(values.data(), shape));
  return Tensor(result);
}

template Tensor tensor(const Dims&, const std::vector<float>&, Device);
template Tensor tensor(const Dims&, const std::vector<double>&, Device);
template Tensor tensor(const Dims&, const std::vector<Index>&, Device);
template Tensor tensor(const Dims&, const std::vector<std::uint8_t>&, Device);

Tensor arange(Scalar start, Scalar end, Scalar step, Device device, std::optional<DType> dtype) {
  const bool is_real = start.is_real() || end.is_real() || step.is_real();
  const DType real = is_real && dtype ? computed_as(*dtype) : DType::Float32;
  const Tensor values = apply_op<Arange>({}, start, end, step, real, device);
  return to(values, dtype.value_or(values.dtype()));
}

Tensor linspace(double start, double end, Index steps, Device device, DType dtype) {
  return to(apply_op<Linspace>({}, start, end, steps, computed_as(dtype), device), dtype);
}

CatalogEntries creation_entries() {
  return {{"full", "", "shape value dtype",
           [](const StoredCall& c) {
             // Not full(), since a stored graph may hold a value that wraps around.
             return apply_op<Full>({}, c.dims("shape"), c.scalar("value"), dtype_from(c), c.device);
           }},
          {"arange", "", "start end step dtype?",
           [](const StoredCall& c) {
             return arange(c.scalar("start"), c.scalar("end"), c.scalar("step"), c.device,
                           optional_dtype(c));
           }},
          {"linspace", "", "start end steps dtype?", [](const StoredCall& c) {
             return linspace(c.number("start"), c.number("end"), c.integer("steps"), c.device,
                             optional_dtype(c).value_or(DType::Float32));
           }}};
}

}  // namespace rushlight
