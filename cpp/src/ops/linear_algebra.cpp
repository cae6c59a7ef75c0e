// Functions of vectors and matrices that are composed of other ops.
#include "rushlight/error.h"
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

}  // namespace

Tensor dot(const Tensor& left, const Tensor& right) {
  return product_of_rank("dot", 1, left, right);
}
Tensor mm(const Tensor& left, const Tensor& right) { return product_of_rank("mm", 2, left, right); }
Tensor bmm(const Tensor& left, const Tensor& right) {
  return product_of_rank("bmm", 3, left, right);
}

Tensor eye(Index rows, Index columns, DType dtype, Device device) {
  return to(eq(unsqueeze(arange(0, rows, 1, device), 1), arange(0, columns, 1, device)), dtype);
}

Tensor nn::normalize(const Tensor& input, double p, const Dims& dims, double eps) {
  return input / clamp(norm(input, p, dims, true), eps, std::nullopt);
}

}  // namespace rushlight
