// What the gradients of several ops share.
#pragma once

#include "array/compute.h"
#include "rushlight/op.h"

namespace rushlight {

/// The transpose of broadcasting: sums down to `shape`.
Tensor summed_to(const Tensor& x, const Dims& shape);

/// Zeros that take no memory.
Tensor broadcast_zeros(const Dims& shape, Device device);

/// Gives an input a term of a formula, summed down to its shape. `spare` is as in write().
void give_term(BackwardCall& call, Index input, const Expression& term, const Variables& variables,
               const Array& spare = {});

/// A term that is linear in g, as an op that can be differentiated any number of times.
/// A variable that the term does not mention may be undefined.
Tensor derivative(const Expression& term, const Tensor& x, const Tensor& y, const Tensor& g);

}  // namespace rushlight
