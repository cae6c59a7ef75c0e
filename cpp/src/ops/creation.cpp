#include <mutex>
#include <random>

#include "array/compute.h"
#include "array/host.h"
#include "ops/checks.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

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

class Generator {
 public:
  static Generator& instance() {
    static Generator generator;
    return generator;
  }

  /// Returns the state, and then counts `draws` more.
  RandomState advance(std::uint64_t draws) {
    const std::scoped_lock lock(mutex_);
    return {state_.seed, std::exchange(state_.draws, state_.draws + draws)};
  }

  void reset(RandomState state) {
    const std::scoped_lock lock(mutex_);
    state_ = state;
  }

 private:
  Generator() {
    std::random_device entropy;
    state_.seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  }

  std::mutex mutex_;
  RandomState state_;
};

class Random final : public Op {
 public:
  Random(Distribution distribution, const Dims& shape, double offset, double scale, Device device)
      : distribution_(distribution),
        shape_(shape),
        offset_(offset),
        scale_(scale),
        device_(device) {}

  std::string_view name() const override {
    return distribution_ == Distribution::Normal ? "randn" : "rand";
  }
  Record attributes() const override {
    return {{"shape", list_of(shape_)}, {"offset", offset_}, {"scale", scale_}};
  }

  Array forward(ForwardCall& /*call*/) const override {
    Array result = Array::empty(shape_, DType::Float32, device_);
    const RandomState state = Generator::instance().advance(1);
    kernels_of(result).random({distribution_, state.seed, state.draws, static_cast<float>(offset_),
                               static_cast<float>(scale_), result.numel(), buffer_of(result)});
    return result;
  }

 private:
  Distribution distribution_;
  Dims shape_;
  double offset_, scale_;
  Device device_;
};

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

void manual_seed(std::uint64_t seed) { set_random_state({seed, 0}); }
RandomState random_state() { return Generator::instance().advance(0); }
void set_random_state(RandomState state) { Generator::instance().reset(state); }

Tensor rand(const Dims& shape, double low, double high, Device device) {
  if (!(low <= high))
    fail(ErrorKind::Value, "rand: the range from ", low, " to ", high, " is empty");
  return apply_op<Random>({}, Distribution::Uniform, shape, low, high - low, device);
}

Tensor randn(const Dims& shape, double mean, double deviation, Device device) {
  if (!(deviation >= 0))
    fail(ErrorKind::Value, "randn: the deviation cannot be negative, but got ", deviation);
  return apply_op<Random>({}, Distribution::Normal, shape, mean, deviation, device);
}

}  // namespace rushlight
