// Triangles and products of matrices. Each has the meaning of PyTorch's function of the same name.
#pragma once

#include <string_view>

#include "rushlight/tensor.h"

namespace rushlight {

/// With zeros above that diagonal of the last two dimensions. A positive one lies above the main.
Tensor tril(const Tensor& x, Index diagonal = 0);
Tensor tril_(const Tensor& x, Index diagonal = 0);
/// With zeros below it.
Tensor triu(const Tensor& x, Index diagonal = 0);
Tensor triu_(const Tensor& x, Index diagonal = 0);

/// result[i, j] = left[i] * right[j]
Tensor outer(const Tensor& left, const Tensor& right);

/// beta * x + alpha * mm(left, right). With a beta of 0, not even a NaN in x counts.
Tensor addmm(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta = 1,
             Scalar alpha = 1);
Tensor addmm_(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta = 1,
              Scalar alpha = 1);
/// The same with bmm().
Tensor baddbmm(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta = 1,
               Scalar alpha = 1);
Tensor baddbmm_(const Tensor& x, const Tensor& left, const Tensor& right, Scalar beta = 1,
                Scalar alpha = 1);

/// A sum of products in Einstein's notation, such as "bij,bjk->bik".
Tensor einsum(std::string_view equation, Inputs operands);

}  // namespace rushlight
