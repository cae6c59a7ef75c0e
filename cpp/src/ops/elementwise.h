#pragma once

#include "backend/formulas.h"
#include "rushlight/tensor.h"

namespace rushlight {

/// A formula with its constants.
struct Elementwise {
  Formula formula;
  double p = 0, q = 0;
};

/// `inputs` are as many as the formula's arity.
Tensor map(const Elementwise& function, std::initializer_list<Tensor> inputs,
           bool in_place = false);

}  // namespace rushlight
