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
std::vector<NamedFormula> all_formulas();

/// `inputs` are as many as the formula's arity.
Tensor map(const Elementwise& function, std::initializer_list<Tensor> inputs,
           bool in_place = false);

}  // namespace rushlight
