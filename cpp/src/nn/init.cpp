#include "rushlight/nn/init.h"

#include <cmath>
#include <numbers>

#include "ops/checks.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight::nn::init {
namespace {

Tensor assign(const Tensor& tensor, const Operand& values) {
  copy_(tensor.detach(), values);
  return tensor;
}

double xavier_deviation(const Tensor& weight, double gain) {
  const Index fans = fan_of(weight, Fan::In) + fan_of(weight, Fan::Out);
  return gain * std::sqrt(2 / static_cast<double>(std::max<Index>(fans, 1)));
}

double kaiming_deviation(const Tensor& weight, double slope, Fan fan,
                         std::string_view nonlinearity) {
  return calculate_gain(nonlinearity, slope) /
         std::sqrt(static_cast<double>(std::max<Index>(fan_of(weight, fan), 1)));
}

Tensor uniform_with_deviation(const Tensor& tensor, double deviation) {
  return uniform_(tensor, -std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation);
}

}  // namespace

Index fan_of(const Tensor& weight, Fan fan) {
  if (weight.rank() < 2) {
    fail(ErrorKind::Shape, "init: a weight needs two dimensions to have a fan, but has shape ",
         weight.shape());
  }
  return weight.shape().without(fan == Fan::In ? 0 : 1).product();
}

double calculate_gain(std::string_view nonlinearity, double slope) {
  if (nonlinearity == "linear" || nonlinearity == "sigmoid" || nonlinearity.starts_with("conv"))
    return 1;
  if (nonlinearity == "tanh") return 5.0 / 3;
  if (nonlinearity == "relu") return std::numbers::sqrt2;
  if (nonlinearity == "leaky_relu") return std::sqrt(2 / (1 + slope * slope));
  if (nonlinearity == "selu") return 0.75;
  fail(ErrorKind::Value, "calculate_gain: unknown nonlinearity '", nonlinearity, "'");
}

Tensor constant_(const Tensor& tensor, Scalar value) { return assign(tensor, value); }

Tensor uniform_(const Tensor& tensor, double low, double high) {
  check_real("uniform_", "the tensor", tensor.array());
  return assign(tensor, rand(tensor.shape(), low, high, tensor.device(), tensor.dtype()));
}

Tensor normal_(const Tensor& tensor, double mean, double deviation) {
  check_real("normal_", "the tensor", tensor.array());
  return assign(tensor, randn(tensor.shape(), mean, deviation, tensor.device(), tensor.dtype()));
}

Tensor xavier_uniform_(const Tensor& tensor, double gain) {
  return uniform_with_deviation(tensor, xavier_deviation(tensor, gain));
}

Tensor xavier_normal_(const Tensor& tensor, double gain) {
  return normal_(tensor, 0, xavier_deviation(tensor, gain));
}

Tensor kaiming_uniform_(const Tensor& tensor, double slope, Fan fan,
                        std::string_view nonlinearity) {
  return uniform_with_deviation(tensor, kaiming_deviation(tensor, slope, fan, nonlinearity));
}

Tensor kaiming_normal_(const Tensor& tensor, double slope, Fan fan, std::string_view nonlinearity) {
  return normal_(tensor, 0, kaiming_deviation(tensor, slope, fan, nonlinearity));
}

}  // namespace rushlight::nn::init
