// Element-wise functions that are a few others in a row.
#include <limits>

#include "ops/promotion.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A term on its way to `x`, in the dtype of their sum, so that no step before that wraps around.
Tensor widened_for(const Tensor& x, const Tensor& term) {
  return to(term, promote(term.dtype(), promote(x.array(), term.array())));
}

/// alpha * term, on its way to `x`.
Operand scaled_for(const Operand& x, const Operand& term, Scalar alpha) {
  return alpha.real() == 1 ? term : mul(widened_for(x.beside(term), term.beside(x)), alpha);
}

/// The difference of two bytes may be negative.
Tensor difference(const Tensor& x, const Tensor& y) {
  return (size_of(x.dtype()) == 1 ? to(x, DType::Float32) : x) - y;
}

using Bound = std::optional<Operand>;

std::optional<Scalar> number_of(const Bound& bound) {
  return bound ? bound->number() : std::nullopt;
}
bool is_tensor(const Bound& bound) { return bound && !bound->number(); }

bool holds_everywhere(const Tensor& truths) { return all(truths).item().real() != 0; }

}  // namespace

Tensor add(const Operand& x, const Operand& y, Scalar alpha) {
  return add(x, scaled_for(x, y, alpha));
}
Tensor add_(const Tensor& x, const Operand& y, Scalar alpha) {
  return add_(x, scaled_for(x, y, alpha));
}
Tensor sub(const Operand& x, const Operand& y, Scalar alpha) {
  return sub(x, scaled_for(x, y, alpha));
}
Tensor sub_(const Tensor& x, const Operand& y, Scalar alpha) {
  return sub_(x, scaled_for(x, y, alpha));
}

Tensor addcmul_(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value) {
  return add_(x, widened_for(x, a) * widened_for(x, b) * value);
}

Tensor addcdiv_(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value) {
  return add_(x, widened_for(x, a) / widened_for(x, b) * value);
}

Tensor lerp(const Tensor& x, const Tensor& y, const Operand& weight) {
  const std::optional<Scalar>& number = weight.number();
  return number ? lerp(x, y, number->real()) : x + weight * difference(y, x);
}

Tensor clamp_between(const Tensor& x, const Bound& low, const Bound& high) {
  if (!is_tensor(low) && !is_tensor(high)) return clamp(x, number_of(low), number_of(high));
  const Tensor raised = low ? where(lt(x, *low), *low, x) : x;
  return high ? where(gt(raised, *high), *high, raised) : raised;
}

Tensor clamp_min(const Tensor& x, const Operand& low) { return clamp_between(x, low, {}); }
Tensor clamp_max(const Tensor& x, const Operand& high) { return clamp_between(x, {}, high); }

Tensor masked_fill_(const Tensor& x, const Tensor& mask, const Operand& value) {
  return copy_(x, masked_fill(x, mask, value));
}

Tensor logical_not(const Tensor& x) { return eq(x, 0); }

Tensor logical_and(const Tensor& x, const Tensor& y) {
  return bitwise_and(to(x, DType::Bool), to(y, DType::Bool));
}

Tensor logical_or(const Tensor& x, const Tensor& y) {
  return bitwise_or(to(x, DType::Bool), to(y, DType::Bool));
}

Tensor isnan(const Tensor& x) { return ne(x, x); }
Tensor isinf(const Tensor& x) { return eq(abs(x), kInfinity); }
Tensor isfinite(const Tensor& x) { return lt(abs(x), kInfinity); }

Tensor isclose(const Tensor& x, const Tensor& y, double rtol, double atol) {
  const Tensor distance = abs(difference(x, y));
  return bitwise_or(eq(x, y), bitwise_and(isfinite(distance), le(distance, atol + rtol * abs(y))));
}

bool allclose(const Tensor& x, const Tensor& y, double rtol, double atol) {
  return holds_everywhere(isclose(x, y, rtol, atol));
}

bool equal(const Tensor& x, const Tensor& y) {
  return x.shape() == y.shape() && holds_everywhere(eq(x, y));
}

}  // namespace rushlight
