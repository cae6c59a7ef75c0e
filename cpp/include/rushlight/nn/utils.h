// Functions of many parameters at once, as in torch.nn.utils.
#pragma once

#include "rushlight/tensor.h"

namespace rushlight::nn {

/// Scales the gradients so that their joint norm is at most `max_norm`. Returns the norm they had.
Tensor clip_grad_norm_(Inputs parameters, double max_norm, double order = 2,
                       bool error_if_nonfinite = false);
void clip_grad_value_(Inputs parameters, double limit);

Tensor parameters_to_vector(Inputs parameters);
/// Copies the values back. Each parameter keeps its own memory.
void vector_to_parameters(const Tensor& vector, Inputs parameters);

}  // namespace rushlight::nn
