#pragma once

#include "backend/formulas.h"
#include "rushlight/tensor.h"

namespace rushlight {

/// A formula with its constants.
struct Elementwise {
  Formula formula;
  double p = 0, q = 0;
};

struct NamedFormula {
  std::string_view name;
  Formula formula;
  int arity;
};
/// But for those that only serve second derivatives.
std::vector<NamedFormula> all_formulas();

/// `inputs` are as many as the formula's arity.
Tensor map(const Elementwise& function, std::initializer_list<Tensor> inputs,
           bool in_place = false);

/// (x - mean)^2. Its gradient is right only if it is then summed along `dims`.
Tensor squared_deviations(const Tensor& x, const Dims& dims);

}  // namespace rushlight
