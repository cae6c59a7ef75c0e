// The element-wise functions of nn, which take settings.
#include <numbers>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "rushlight/nn/functional.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight {
namespace {

/// Zeroes `input` wherever a uniform draw of `noise_shape` is below p, and scales up the rest.
Tensor drop(std::string_view op, const Tensor& input, const Dims& noise_shape, double p,
            bool training, bool in_place) {
  if (!(p >= 0 && p <= 1)) fail(ErrorKind::Value, op, ": p must lie in [0, 1], but got ", p);
  if (!training || p == 0) return input;
  check_real(op, "the input", input.array());
  // Drawn in the input's layout, so that the two are read side by side.
  const Dims order = input.array().order();
  const Tensor noise = permute(rand(noise_shape.pick(order), 0, 1, input.device()), inverse(order));
  return map({Formula::drop, p, p < 1 ? 1 / (1 - p) : 0}, {input, noise}, in_place);
}

}  // namespace

Tensor nn::leaky_relu(const Tensor& input, double negative_slope, bool in_place) {
  // In place, the derivative reads the result's sign, unless a negative slope would hide it.
  return map({in_place && negative_slope >= 0 ? Formula::leaky_relu_ : Formula::leaky_relu,
              negative_slope},
             {input}, in_place);
}

Tensor nn::elu(const Tensor& input, double alpha, bool in_place) {
  return map({Formula::elu, alpha}, {input}, in_place);
}

Tensor nn::silu(const Tensor& input, bool in_place) {
  return map({Formula::silu}, {input}, in_place);
}

Tensor nn::softplus(const Tensor& input, double beta, double threshold) {
  return map({Formula::softplus, beta, threshold}, {input});
}

Tensor nn::gelu(const Tensor& input, std::string_view approximate) {
  if (approximate == "none") return map({Formula::gelu}, {input});
  if (approximate != "tanh")
    fail(ErrorKind::Value, "gelu: approximate must be 'none' or 'tanh', but got '", approximate,
         "'");
  // (1 + tanh(u)) / 2 = sigmoid(2 u), with u = sqrt(2 / pi) (x + 0.044715 x^3)
  constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return map({Formula::gelu_tanh, kLinear, 0.044715 * kLinear}, {input});
}

Tensor nn::glu(const Tensor& input, Index dim) {
  check_real("glu", "the input", input.array());
  const int axis = resolve_axis("glu", dim, input.rank());
  note_plain_size(input, axis);  // it is halved
  const Index half = input.size(axis) / 2;
  if (2 * half != input.size(axis))
    fail(ErrorKind::Shape, "glu: dim ", axis, " of shape ", input.shape(), " must be even");
  return narrow(input, axis, 0, half) * sigmoid(narrow(input, axis, half, half));
}

Tensor nn::dropout(const Tensor& input, double p, bool training, bool in_place) {
  return drop("dropout", input, input.shape(), p, training, in_place);
}

Tensor nn::dropout2d(const Tensor& input, double p, bool training, bool in_place) {
  Dims channels = input.shape();
  for (int axis = 2; axis < channels.size(); ++axis) channels[axis] = 1;
  return drop("dropout2d", input, channels, p, training, in_place);
}

}  // namespace rushlight
