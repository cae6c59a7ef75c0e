#include <cmath>

#include "array/compute.h"
#include "array/host.h"
#include "core/thread_pool.h"
#include "ops/checks.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

class Full final : public Op {
 public:
  Full(const Dims& shape, Scalar value, DType dtype, Device device)
      : shape_(shape), value_(value), dtype_(dtype), device_(device) {}

  std::string_view name() const override { return "full"; }
  Record attributes() const override {
    return {{"shape", list_of(shape_)},
            {"value", value_.is_real() ? Field(value_.real()) : Field(value_.integer())},
            {"dtype", name_of(dtype_)}};
  }

  Array forward(ForwardCall& /*call*/) const override {
    Array result = Array::empty(shape_, dtype_, device_);
    fill(result, value_);
    return result;
  }

 private:
  Dims shape_;
  Scalar value_;
  DType dtype_;
  Device device_;
};

/// Filled on the host with value(0), value(1), ...
template <class T, class Rule>
Tensor sequence(Index count, Device device, const Rule& value) {
  Tensor result = empty({count}, dtype_of<T>(), device);
  auto* values = static_cast<T*>(result.host_data());
  constexpr Index kPiece = 16384;
  const auto fill_piece = [=](Index piece) {
    const Index last = std::min(count, (piece + 1) * kPiece);
    for (Index i = piece * kPiece; i < last; ++i) values[i] = static_cast<T>(value(i));
  };
  run_job(job_of(fill_piece, count / kPiece + 1, static_cast<double>(count)));
  return result;
}

}  // namespace

Tensor empty(const Dims& shape, DType dtype, Device device) {
  return Tensor(Array::empty(shape, dtype, device));
}

Tensor full(const Dims& shape, Scalar value, DType dtype, Device device) {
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

Tensor arange(Scalar start, Scalar end, Scalar step, Device device) {
  const double first = start.real();
  const double pace = step.real();
  const bool real = start.is_real() || end.is_real() || step.is_real();
  Index span = 0;
  const bool exact = !real && !__builtin_sub_overflow(end.integer(), start.integer(), &span);
  const double count = std::ceil((exact ? static_cast<double>(span) : end.real() - first) / pace);
  if (!(count >= 0 && count < 1e18)) {
    fail(ErrorKind::Value, "arange: steps of ", pace, " do not lead from ", first, " to ",
         end.real());
  }
  if (real) {
    return sequence<float>(static_cast<Index>(count), device,
                           [=](Index i) { return first + pace * static_cast<double>(i); });
  }
  return sequence<Index>(static_cast<Index>(count), device,
                         [=](Index i) { return start.integer() + step.integer() * i; });
}

Tensor linspace(double start, double end, Index steps, Device device) {
  const double share = steps > 1 ? 1 / static_cast<double>(steps - 1) : 0;
  return sequence<float>(steps, device, [=](Index i) {
    const double progress = static_cast<double>(i) * share;
    return i > 0 && i + 1 == steps ? end : start + (end - start) * progress;
  });
}

}  // namespace rushlight
