// Functions of vectors and matrices that are composed of other ops.
#include "rushlight/linear_algebra.h"

#include <algorithm>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "rushlight/nn/functional.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

Tensor product_of_rank(const char* name, int rank, const Tensor& left, const Tensor& right) {
  if (left.rank() != rank || right.rank() != rank) {
    fail(ErrorKind::Shape, name, ": both operands need ", rank, " dimensions, but have shapes ",
         left.shape(), " and ", right.shape());
  }
  return matmul(left, right);
}

/// True above that diagonal of x's matrices, or else below it.
Tensor beyond_diagonal(const char* name, const Tensor& x, Index diagonal, bool above) {
  if (x.rank() < 2)
    fail(ErrorKind::Shape, name, ": needs at least two dimensions, but got shape ", x.shape());
  check_arithmetic(name, x.array());
  constexpr Index kFarthest = Index{1} << 50;  // so that adding a size cannot overflow
  const Index first = std::clamp(diagonal, -kFarthest, kFarthest);
  const Tensor on_diagonal = unsqueeze(arange(first, first + x.size(-2), 1, x.device()), 1);
  const Tensor columns = arange(0, x.size(-1), 1, x.device());
  return above ? gt(columns, on_diagonal) : lt(columns, on_diagonal);
}

/// A real factor may follow a graph's sizes, as 1 / sqrt(size) does, so it takes no short cut.
bool is_one(Scalar factor) { return !factor.is_real() && factor.integer() == 1; }

/// The operands of beta * x + alpha * left right.
struct SumWithProduct {
  void check() const {
    if (left.rank() != rank || right.rank() != rank || left.size(-1) != right.size(-2) ||
        (rank == 3 && left.size(0) != right.size(0))) {
      fail(ErrorKind::Shape, name, ": the factors must be ",
           rank == 2 ? "(n, m) and (m, p)" : "(b, n, m) and (b, m, p)", ", but have shapes ",
           left.shape(), " and ", right.shape());
    }
    check_broadcasts_to(name, x.shape(), shape());
    check_float(name, "the second factor", right.array(), left.dtype());
    check_float(name, "the input", x.array(), left.dtype());
    if (!is_floating(x.dtype()) && (beta.is_real() || alpha.is_real()))
      fail(ErrorKind::DType, name, ": beta and alpha must be integers for tensors of ", x.dtype());
  }

  Dims shape() const { return left.shape().with(rank - 1, right.size(-1)); }

  Tensor result() const {
    check();
    const bool is_plain = is_one(beta) && is_one(alpha);
    if (is_plain && rank == 2 && x.shape() == Dims{right.size(1)})
      return nn::linear(left, t(right), x);
    Tensor product = matmul(left, right);
    if (is_plain) return add_(product, x);
    if (beta.real() != 0 && is_floating(x.dtype()))
      return map({Formula::weighted_sum, alpha.real(), beta.real()}, {product, x}, true);
    if (!is_one(alpha)) mul_(product, alpha);
    if (beta.real() != 0) return add_(product, x, beta);
    // Its gradient is zeros, rather than none.
    return x.requires_grad() ? where(full({}, true, DType::Bool, x.device()), product, x) : product;
  }

  Tensor in_place() const {
    const Tensor sum = result();
    if (x.shape() != shape()) {
      fail(ErrorKind::Shape, name, ": the result has shape ", shape(),
           ", which cannot be written in place to shape ", x.shape());
    }
    return copy_(x, sum);
  }

  const char* name;
  int rank;
  Tensor x, left, right;
  Scalar beta, alpha;
};

}  // namespace

Tensor dot(const Tensor& left, const Tensor& right) {
  return product_of_rank("dot", 1, left, right);
}
Tensor mm(const Tensor& left, const Tensor& right) { return product_of_rank("mm", 2, left, right); }
Tensor bmm(const Tensor& left, const Tensor& right) {
  return product_of_rank("bmm", 3, left, right);
}

Tensor outer(const Tensor& left, const Tensor& right) {
  if (left.rank() != 1 || right.rank() != 1) {
    fail(ErrorKind::Shape, "outer: needs two vectors, but got shapes ", left.shape(), " and ",
         right.shape());
  }
  return unsqueeze(left, 1) * right;
}

Tensor addmm(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta, Scalar alpha) {
  return SumWithProduct{"addmm", 2, x, left, right, beta, alpha}.result();
}
Tensor addmm_(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta, Scalar alpha) {
  return SumWithProduct{"addmm_", 2, x, left, right, beta, alpha}.in_place();
}
Tensor baddbmm(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta,
               Scalar alpha) {
  return SumWithProduct{"baddbmm", 3, x, left, right, beta, alpha}.result();
}
Tensor baddbmm_(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta,
                Scalar alpha) {
  return SumWithProduct{"baddbmm_", 3, x, left, right, beta, alpha}.in_place();
}

Tensor tril(const Tensor& x, Index diagonal) {
  return masked_fill(x, beyond_diagonal("tril", x, diagonal, true), 0);
}
Tensor tril_(const Tensor& x, Index diagonal) {
  return masked_fill_(x, beyond_diagonal("tril_", x, diagonal, true), 0);
}
Tensor triu(const Tensor& x, Index diagonal) {
  return masked_fill(x, beyond_diagonal("triu", x, diagonal, false), 0);
}
Tensor triu_(const Tensor& x, Index diagonal) {
  return masked_fill_(x, beyond_diagonal("triu_", x, diagonal, false), 0);
}

Tensor eye(Index rows, Index columns, DType dtype, Device device) {
  return to(eq(unsqueeze(arange(0, rows, 1, device), 1), arange(0, columns, 1, device)), dtype);
}

Tensor nn::normalize(const Tensor& input, double p, const Dims& dims, double eps) {
  return input / clamp(norm(input, p, dims, true), eps, std::nullopt);
}

}  // namespace rushlight
