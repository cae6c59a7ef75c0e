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
/// start, start + step, ... before `end`. Int64 if all three are integers.
Tensor arange(Scalar start, Scalar end, Scalar step = 1, Device device = {});
Tensor linspace(double start, double end, Index steps, Device device = {});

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

// Each name on these lists is a function, and with an underscore after it, its in-place form.
// clang-format off
#define RUSHLIGHT_UNARY_FUNCTIONS(X) \
  X(neg) X(abs) X(sign) X(floor) X(ceil) X(round) X(square) X(reciprocal) X(sqrt) X(rsqrt) \
  X(exp) X(log) X(log1p) X(sin) X(cos) X(tanh) X(sigmoid) X(relu)
#define RUSHLIGHT_BINARY_FUNCTIONS(X) \
  X(add) X(sub) X(mul) X(div) X(maximum) X(minimum) X(eq) X(ne) X(lt) X(le) X(gt) X(ge) \
  X(floor_divide) X(remainder) X(bitwise_and) X(bitwise_or) X(bitwise_xor)
// clang-format on

#define RUSHLIGHT_DECLARE(name) \
  Tensor name(const Tensor& x); \
  Tensor name##_(const Tensor& x);
RUSHLIGHT_UNARY_FUNCTIONS(RUSHLIGHT_DECLARE)
#undef RUSHLIGHT_DECLARE

#define RUSHLIGHT_DECLARE(name)                    \
  Tensor name(const Operand& x, const Operand& y); \
  Tensor name##_(const Tensor& x, const Operand& y);
RUSHLIGHT_BINARY_FUNCTIONS(RUSHLIGHT_DECLARE)
#undef RUSHLIGHT_DECLARE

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
Tensor clamp(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high);
Tensor clamp_(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high);
/// x + weight * (y - x)
Tensor lerp(const Tensor& x, const Tensor& y, double weight);
Tensor lerp_(const Tensor& x, const Tensor& y, double weight);

// Copies

Tensor clone(const Tensor& x);
Tensor row_major_copy(const Tensor& x);
/// These two return `x` itself if it already is as asked.
Tensor contiguous(const Tensor& x);
Tensor to(const Tensor& x, DType dtype);
Tensor to(const Tensor& x, Device device);
/// Broadcasts and converts `source`, which may overlap `x`.
Tensor copy_(const Tensor& x, const Operand& source);
Tensor cat(Inputs tensors, Index dim = 0);
Tensor stack(Inputs tensors, Index dim = 0);
/// Tiles `x`. There may be more counts than dimensions.
Tensor repeat(const Tensor& x, const Dims& counts);

/// Whether the two have one dtype, one shape and the same bytes in every element.
bool have_same_bits(const Tensor& a, const Tensor& b);

// Views: these share memory with `x`

/// One size may be -1. Copies if the strides leave no other way.
Tensor reshape(const Tensor& x, const Dims& shape);
/// As reshape(). If it has to copy, then after a write to either side, reading the other is an
/// error.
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
/// A size of -1 stays as it is.
Tensor expand(const Tensor& x, const Dims& shape);
/// The `length` positions start, start + step, ... along `dim`. The step may be negative.
Tensor narrow(const Tensor& x, Index dim, Index start, Index length, Index step = 1);
Tensor select(const Tensor& x, Index dim, Index index);
std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& lengths, Index dim = 0);
/// The last part may be shorter.
std::vector<Tensor> split(const Tensor& x, Index length, Index dim = 0);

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

// Products

Tensor matmul(const Tensor& left, const Tensor& right);

}  // namespace rushlight
