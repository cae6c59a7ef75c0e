#pragma once

#include "backend/kernels.h"
#include "rushlight/record.h"

namespace rushlight {

/// A formula with its constants.
struct Elementwise {
  Formula formula;
  double p = 0, q = 0;
};

/// `inputs` are as many as the formula's arity.
Tensor map(const Elementwise& function, std::initializer_list<Tensor> inputs,
           bool in_place = false);

/// A graph's node as a function that a product can apply, if it is a formula of one operand.
std::optional<Activation> activation_from(std::string_view op, const Record& attributes);

/// (x - mean)^2. Its gradient is right only if it is then summed along `dims`.
Tensor squared_deviations(const Tensor& x, const Dims& dims);

}  // namespace rushlight
