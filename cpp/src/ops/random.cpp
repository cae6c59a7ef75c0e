#include "rushlight/random.h"

#include <cmath>
#include <mutex>
#include <numeric>
#include <random>

#include "array/compute.h"
#include "ops/checks.h"
#include "ops/promotion.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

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
  Random(Distribution distribution, const Dims& shape, double offset, double scale, DType dtype,
         Device device)
      : distribution_(distribution),
        shape_(shape),
        offset_(offset),
        scale_(scale),
        dtype_(dtype),
        device_(device) {}

  std::string_view name() const override {
    return distribution_ == Distribution::Normal ? "randn" : "rand";
  }
  OpTraits traits() const override { return {.is_random = true}; }
  Record attributes() const override {
    return {{"shape", list_of(shape_)}, {"offset", offset_}, {"scale", scale_}};
  }

  Array forward(ForwardCall& /*call*/) const override {
    Array result = Array::empty(shape_, dtype_, device_);
    const RandomState state = Generator::instance().advance(1);
    kernels_of(result).random({distribution_, state.seed, state.draws, offset_, scale_, 0,
                               result.numel(), buffer_of(result), dtype_});
    return result;
  }

 private:
  Distribution distribution_;
  Dims shape_;
  double offset_, scale_;
  DType dtype_;
  Device device_;
};

class RandomIntegers final : public Op {
 public:
  RandomIntegers(const Dims& shape, std::uint64_t bound, Device device)
      : shape_(shape), bound_(bound), device_(device) {}

  std::string_view name() const override { return "randint"; }
  OpTraits traits() const override { return {.is_random = true}; }
  Record attributes() const override {
    return {{"shape", list_of(shape_)}, {"bound", static_cast<Index>(bound_)}};
  }

  Array forward(ForwardCall& /*call*/) const override {
    Array result = Array::empty(shape_, DType::Int64, device_);
    const RandomState state = Generator::instance().advance(1);
    kernels_of(result).random({Distribution::Integer, state.seed, state.draws, 0, 0, bound_,
                               result.numel(), buffer_of(result)});
    return result;
  }

 private:
  Dims shape_;
  std::uint64_t bound_;
  Device device_;
};

Tensor draw(Distribution distribution, const Dims& shape, double offset, double scale, DType dtype,
            Device device) {
  if (!is_floating(dtype))
    fail(ErrorKind::DType, "rand and randn make floats, but the dtype is ", dtype);
  return to(apply_op<Random>({}, distribution, shape, offset, scale, computed_as(dtype), device),
            dtype);
}

constexpr Index kWideBound = Index{1} << 53;  // the integers that a double holds exactly

void check_weights(const Tensor& weights, Index samples, bool replacement) {
  check_real("multinomial", "the weights", weights.array());
  if ((weights.rank() != 1 && weights.rank() != 2) || weights.size(-1) == 0 || samples < 1) {
    fail(ErrorKind::Shape,
         "multinomial: needs a vector or matrix and at least one sample, but got shape ",
         weights.shape(), " and ", samples);
  }
  if (weights.numel() == 0) return;
  const double lowest = amin(weights).item().real();
  const double highest = amax(weights).item().real();
  if (!(lowest >= 0 && std::isfinite(highest))) {
    fail(ErrorKind::Value,
         "multinomial: the weights must be finite and not negative, but range from ", lowest,
         " to ", highest);
  }
  const Index fewest =
      lowest > 0 ? weights.size(-1) : amin(sum(gt(weights, 0), {-1})).item().integer();
  if (fewest < (replacement ? 1 : samples)) {
    fail(ErrorKind::Value, "multinomial: cannot draw ", samples, " samples from a row with ",
         fewest, " weights above zero");
  }
}

Tensor draw_with_replacement(const Tensor& weights, Index samples) {
  const Index length = weights.size(-1);
  const Dims shape = weights.shape().with(weights.rank() - 1, samples);
  std::vector<double> totals = weights.to_vector<double>();
  std::vector<Index> draws = randint(0, kWideBound, shape).to_vector<Index>();
  auto draw = draws.begin();
  for (auto row = totals.begin(); row != totals.end(); row += length) {
    std::partial_sum(row, row + length, row);
    for (const auto end = draw + samples; draw != end; ++draw) {
      const double mark = static_cast<double>(*draw + 1) / kWideBound * row[length - 1];
      *draw = std::lower_bound(row, row + length, mark) - row;
    }
  }
  return tensor(shape, draws, weights.device());
}

}  // namespace

void manual_seed(std::uint64_t seed) { set_random_state({seed, 0}); }
RandomState random_state() { return Generator::instance().advance(0); }
void set_random_state(RandomState state) { Generator::instance().reset(state); }

Tensor rand(const Dims& shape, double low, double high, Device device, DType dtype) {
  if (!(low <= high))
    fail(ErrorKind::Value, "rand: the range from ", low, " to ", high, " is empty");
  Tensor draws = draw(Distribution::Uniform, shape, low, high - low, dtype, device);
  if (dtype == computed_as(dtype)) return draws;
  // Rounding to 16 bits may have reached the end of the range.
  return to(where(lt(draws, high), to(draws, DType::Float32), low), dtype);
}

Tensor randn(const Dims& shape, double mean, double deviation, Device device, DType dtype) {
  if (!(deviation >= 0))
    fail(ErrorKind::Value, "randn: the deviation cannot be negative, but got ", deviation);
  return draw(Distribution::Normal, shape, mean, deviation, dtype, device);
}

Tensor randint(Index low, Index high, const Dims& shape, Device device) {
  if (low >= high)
    fail(ErrorKind::Value, "randint: the range from ", low, " to ", high, " is empty");
  const Tensor draws = apply_op<RandomIntegers>(
      {}, shape, static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low), device);
  return low == 0 ? draws : add_(draws, low);
}

Tensor randperm(Index count, Device device) {
  // Fisher and Yates's shuffle, from the inside out: each draw is read before its place is filled.
  Tensor order = randint(0, std::numeric_limits<Index>::max(), {count});
  auto* values = static_cast<Index*>(order.host_data());
  for (Index i = 0; i < count; ++i) {
    const Index place = values[i] % (i + 1);
    values[i] = values[place];
    values[place] = i;
  }
  return to(order, device);
}

Tensor multinomial(const Tensor& weights, Index samples, bool replacement) {
  const Tensor plain = weights.detach();
  check_weights(plain, samples, replacement);
  if (replacement && samples > 1) return draw_with_replacement(plain, samples);
  // A race of exponential waiting times, with the weights as rates. No wait is zero or infinite.
  const Tensor waits = neg_(log_(rand(plain.shape(), 0x1p-25, 1 - 0x1p-23, plain.device())));
  const Tensor speeds = div_(plain / amax(plain, {-1}, true), waits);
  return samples == 1 ? argmax(speeds, -1, true) : topk(speeds, samples).indices;
}

}  // namespace rushlight
