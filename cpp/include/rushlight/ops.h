// Functions on tensors. Each has the meaning of PyTorch's function of the same name.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight {

// Creation

Tensor empty(const Dims& shape, DType dtype = DType::Float32, Device device = {});
Tensor full(const Dims& shape, Scalar value, DType dtype = DType::Float32, Device device = {});
Tensor zeros(const Dims& shape, DType dtype = DType::Float32, Device device = {});
Tensor ones(const Dims& shape, DType dtype = DType::Float32, Device device = {});
/// Copies row-major values. T is float, double, Index or std::uint8_t.
template <class T>
Tensor tensor(const Dims& shape, const std::vector<T>& values, Device device = {});
/// start, start + step, ... before `end`. By default Int64 if all three are integers.
Tensor arange(Scalar start, Scalar end, Scalar step = 1, Device device = {},
              std::optional<DType> dtype = {});
Tensor linspace(double start, double end, Index steps, Device device = {},
                DType dtype = DType::Float32);
Tensor eye(Index rows, Index columns, DType dtype = DType::Float32, Device device = {});

// Element by element, with broadcasting

/// A tensor or a number, on either side of an element-wise function.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}
  template <std::convertible_to<Scalar> Number>
  Operand(Number number) : number_(number) {}

  /// A number becomes a tensor with no dimensions, on the device of `other`.
  Tensor beside(const Operand& other) const;
  const std::optional<Scalar>& number() const { return number_; }

 private:
  Tensor tensor_;
  std::optional<Scalar> number_;
};

// Each X(name, "meaning") is a function and, with an underscore after its name, an in-place form.
// Python's function, method and docstring come from the same line.
// clang-format off
#define RUSHLIGHT_UNARY_FUNCTIONS(X) \
  X(neg,          "-x") \
  X(abs,          "|x|") \
  X(sign,         "-1, 0 or 1.") \
  X(floor,        "The greatest integer not above x.") \
  X(ceil,         "The least integer not below x.") \
  X(round,        "The nearest integer; halves go to the even one.") \
  X(square,       "x * x") \
  X(reciprocal,   "1 / x") \
  X(sqrt,         "The square root.") \
  X(rsqrt,        "1 / sqrt(x)") \
  X(exp,          "e ** x") \
  X(log,          "The natural logarithm.") \
  X(log1p,        "log(1 + x), accurate near 0.") \
  X(sin,          "The sine, of radians.") \
  X(cos,          "The cosine, of radians.") \
  X(tanh,         "The hyperbolic tangent.") \
  X(erf,          "The error function: 2 / sqrt(pi) times the integral of exp(-t * t) from 0 to x.") \
  X(sigmoid,      "1 / (1 + exp(-x))") \
  X(relu,         "max(x, 0), with slope 0 at 0.")

#define RUSHLIGHT_BINARY_FUNCTIONS(X) \
  X(mul,          "input * other") \
  X(div,          "input / other, as floats.") \
  X(floor_divide, "input // other") \
  X(remainder,    "input % other, with the sign of `other`.") \
  X(bitwise_and,  "input & other") \
  X(bitwise_or,   "input | other") \
  X(bitwise_xor,  "input ^ other") \
  X(maximum,      "The greater of each pair; NaN if either is.") \
  X(minimum,      "The lesser of each pair; NaN if either is.") \
  X(eq,           "input == other") \
  X(ne,           "input != other") \
  X(lt,           "input < other") \
  X(le,           "input <= other") \
  X(gt,           "input > other") \
  X(ge,           "input >= other")
// clang-format on

#define RUSHLIGHT_DECLARE(name, meaning) \
  Tensor name(const Tensor& x);          \
  Tensor name##_(const Tensor& x);
RUSHLIGHT_UNARY_FUNCTIONS(RUSHLIGHT_DECLARE)
#undef RUSHLIGHT_DECLARE

#define RUSHLIGHT_DECLARE(name, meaning)           \
  Tensor name(const Operand& x, const Operand& y); \
  Tensor name##_(const Tensor& x, const Operand& y);
RUSHLIGHT_BINARY_FUNCTIONS(RUSHLIGHT_DECLARE)
RUSHLIGHT_DECLARE(add, "x + y")
RUSHLIGHT_DECLARE(sub, "x - y")
#undef RUSHLIGHT_DECLARE

/// These scale `y` by `alpha` first.
Tensor add(const Operand& x, const Operand& y, Scalar alpha);
Tensor add_(const Tensor& x, const Operand& y, Scalar alpha);
Tensor sub(const Operand& x, const Operand& y, Scalar alpha);
Tensor sub_(const Tensor& x, const Operand& y, Scalar alpha);
/// x += value * a * b, and x += value * a / b
Tensor addcmul_(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value = 1);
Tensor addcdiv_(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value = 1);

inline Tensor operator-(const Tensor& x) { return neg(x); }
inline Tensor operator+(const Operand& x, const Operand& y) { return add(x, y); }
inline Tensor operator-(const Operand& x, const Operand& y) { return sub(x, y); }
inline Tensor operator*(const Operand& x, const Operand& y) { return mul(x, y); }
inline Tensor operator/(const Operand& x, const Operand& y) { return div(x, y); }

Tensor pow(const Operand& x, const Operand& y);
Tensor pow_(const Tensor& x, const Operand& y);
Tensor bitwise_not(const Tensor& x);
/// `condition` is bool.
Tensor where(const Tensor& condition, const Operand& x, const Operand& y);
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value);
Tensor masked_fill_(const Tensor& x, const Tensor& mask, const Operand& value);
Tensor clamp(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high);
Tensor clamp_(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high);
/// As clamp(), but a bound may be a tensor.
Tensor clamp_between(const Tensor& x, const std::optional<Operand>& low,
                     const std::optional<Operand>& high);
Tensor clamp_min(const Tensor& x, const Operand& low);
Tensor clamp_max(const Tensor& x, const Operand& high);
/// x + weight * (y - x)
Tensor lerp(const Tensor& x, const Tensor& y, const Operand& weight);
Tensor lerp(const Tensor& x, const Tensor& y, double weight);
Tensor lerp_(const Tensor& x, const Tensor& y, double weight);

Tensor logical_not(const Tensor& x);
Tensor logical_and(const Tensor& x, const Tensor& y);
Tensor logical_or(const Tensor& x, const Tensor& y);
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);
/// |x - y| <= atol + rtol * |y|
Tensor isclose(const Tensor& x, const Tensor& y, double rtol = 1e-5, double atol = 1e-8);
bool allclose(const Tensor& x, const Tensor& y, double rtol = 1e-5, double atol = 1e-8);
/// Whether the shapes and all elements are equal.
bool equal(const Tensor& x, const Tensor& y);

// Copies

/// The axes keep their order of strides.
Tensor clone(const Tensor& x);
/// Both are contiguous. The first leaves any reordering until it is needed, which it may never be.
Tensor contiguous_clone(const Tensor& x);
Tensor row_major_copy(const Tensor& x);
/// These four return `x` itself if it already is as asked.
Tensor contiguous(const Tensor& x);
/// With the strides that clone(model) would have.
Tensor with_strides_of(const Tensor& model, const Tensor& x);
Tensor to(const Tensor& x, DType dtype);
Tensor to(const Tensor& x, Device device);
/// Broadcasts and converts `source`, which may overlap `x`.
Tensor copy_(const Tensor& x, const Operand& source);
Tensor cat(Inputs tensors, Index dim = 0);
Tensor stack(Inputs tensors, Index dim = 0);
/// Tiles `x`. There may be more counts than dimensions.
Tensor repeat(const Tensor& x, const Dims& counts);
Tensor flip(const Tensor& x, const Dims& dims);

/// Whether the two have one dtype, one shape and the same bytes in every element.
bool have_same_bits(const Tensor& a, const Tensor& b);

// Views: these share memory with `x`

/// One size may be -1. Copies if the strides leave no other way.
Tensor reshape(const Tensor& x, const Dims& shape);
/// As reshape(), but an error where that would copy.
Tensor view(const Tensor& x, const Dims& shape);
Tensor flatten(const Tensor& x, Index first_dim = 0, Index last_dim = -1);
Tensor unflatten(const Tensor& x, Index dim, const Dims& sizes);
Tensor unsqueeze(const Tensor& x, Index dim);
Tensor squeeze(const Tensor& x, std::optional<Index> dim = {});
/// These two change the shape of `x` itself.
Tensor unsqueeze_(const Tensor& x, Index dim);
Tensor squeeze_(const Tensor& x, std::optional<Index> dim = {});
Tensor permute(const Tensor& x, const Dims& dims);
Tensor transpose(const Tensor& x, Index dim0, Index dim1);
/// The transpose of a matrix.
Tensor t(const Tensor& x);
/// PyTorch's `x.T`.
Tensor reverse_dims(const Tensor& x);
/// A size of -1 stays as it is.
Tensor expand(const Tensor& x, const Dims& shape);
/// The `length` positions start, start + step, ... along `dim`. The step may be negative.
Tensor narrow(const Tensor& x, Index dim, Index start, Index length, Index step = 1);
Tensor select(const Tensor& x, Index dim, Index index);
std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& lengths, Index dim = 0);
/// The last part may be shorter.
std::vector<Tensor> split(const Tensor& x, Index length, Index dim = 0);
/// At most `chunks` parts.
std::vector<Tensor> chunk(const Tensor& x, Index chunks, Index dim = 0);
std::vector<Tensor> unbind(const Tensor& x, Index dim = 0);

// Indexing by tensors of int64

/// The dimensions of `indices` take the place of `dim`.
Tensor index_select(const Tensor& x, Index dim, const Tensor& indices);
/// result[i, j] = x[indices[i, j], j], for dim 0.
Tensor gather(const Tensor& x, Index dim, const Tensor& indices);
/// x[indices[i, j], j] = values[i, j], for dim 0. With Write::Add, repeated indices sum up.
Tensor scatter(const Tensor& x, Index dim, const Tensor& indices, const Operand& values,
               Write write = Write::Overwrite);
Tensor scatter_(const Tensor& x, Index dim, const Tensor& indices, const Operand& values,
                Write write = Write::Overwrite);
/// NumPy's x[i, :, j]: an undefined entry stands for a whole dimension. The indices broadcast, and
/// their dimensions take their place if `in_place_of_dims`, or else come first.
Tensor take(const Tensor& x, Inputs indices, bool in_place_of_dims);
/// The assignment to such a subscript.
Tensor put_(const Tensor& x, Inputs indices, bool in_place_of_dims, const Operand& values);
/// One row for each element that is not zero, with its position.
Tensor nonzero(const Tensor& x);
/// The columns of that.
std::vector<Tensor> nonzero_by_dim(const Tensor& x);

// Reductions. With no dims, they reduce all.

Tensor sum(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor mean(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor var(const Tensor& x, const Dims& dims = {}, double correction = 1, bool keepdim = false);
/// PyTorch's `std`.
Tensor deviation(const Tensor& x, const Dims& dims = {}, double correction = 1,
                 bool keepdim = false);
Tensor amax(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor amin(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor argmax(const Tensor& x, std::optional<Index> dim = {}, bool keepdim = false);
Tensor argmin(const Tensor& x, std::optional<Index> dim = {}, bool keepdim = false);

Tensor any(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor all(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor logsumexp(const Tensor& x, const Dims& dims, bool keepdim = false);
/// sum(|x|^order)^(1 / order). The order is positive, and may be infinite.
Tensor norm(const Tensor& x, double order = 2, const Dims& dims = {}, bool keepdim = false);
/// The running sums along `dim`. Integers and bools sum to Int64, unless `dtype` says otherwise.
Tensor cumsum(const Tensor& x, Index dim, std::optional<DType> dtype = {});
/// The transpose of broadcasting: sums down to `shape`.
Tensor sum_to_size(const Tensor& x, const Dims& shape);

using ReduceAlong = Tensor (*)(const Tensor& x, const Dims& dims, bool keepdim);
/// A reduction such as sum(), with PyTorch's argument `dtype`: that of its input and its result.
Tensor reduce_as(DType dtype, ReduceAlong function, const Tensor& x, const Dims& dims = {},
                 bool keepdim = false);

struct Chosen {
  Tensor values, indices;
};
/// The first extreme along `dim`, which alone gets the gradient.
Chosen max(const Tensor& x, Index dim, bool keepdim = false);
Chosen min(const Tensor& x, Index dim, bool keepdim = false);
/// The k greatest or least along `dim`, in order. Ties keep their order.
Chosen topk(const Tensor& x, Index k, Index dim = -1, bool largest = true);
/// Their indices alone.
Tensor argtopk(const Tensor& x, Index k, Index dim = -1, bool largest = true);
/// Ties keep their order.
Chosen sort(const Tensor& x, Index dim = -1, bool descending = false);
Tensor argsort(const Tensor& x, Index dim = -1, bool descending = false);

// Products

Tensor matmul(const Tensor& left, const Tensor& right);
/// The same, of two vectors, two matrices or two stacks of matrices.
Tensor dot(const Tensor& left, const Tensor& right);
Tensor mm(const Tensor& left, const Tensor& right);
Tensor bmm(const Tensor& left, const Tensor& right);

}  // namespace rushlight
