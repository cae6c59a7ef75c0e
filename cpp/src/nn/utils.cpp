#include "rushlight/nn/utils.h"

#include <cmath>

#include "rushlight/autograd.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

std::vector<Tensor> gradients_of(Inputs parameters) {
  std::vector<Tensor> gradients;
  for (const Tensor& parameter : parameters) {
    if (parameter.grad().defined() && parameter.numel() > 0) gradients.push_back(parameter.grad());
  }
  return gradients;
}

}  // namespace

Tensor clip_grad_norm_(Inputs parameters, double max_norm, double order, bool error_if_nonfinite) {
  const NoGrad no_grad;
  const std::vector<Tensor> gradients = gradients_of(parameters);
  if (gradients.empty()) return zeros({});
  std::vector<Tensor> norms = gradients;
  for (Tensor& entry : norms) entry = to(norm(entry, order), gradients[0].device());
  Tensor total = norm(stack(norms), order);
  if (error_if_nonfinite && !std::isfinite(total.item().real())) {
    fail(ErrorKind::State, "clip_grad_norm_: the gradients' norm is ", total.item().real());
  }
  const Tensor factor = clamp(max_norm / (total + 1e-6), std::nullopt, 1.0);
  for (const Tensor& gradient : gradients) mul_(gradient, to(factor, gradient.device()));
  return total;
}

void clip_grad_value_(Inputs parameters, double limit) {
  const NoGrad no_grad;
  for (const Tensor& gradient : gradients_of(parameters)) clamp_(gradient, -limit, limit);
}

Tensor parameters_to_vector(Inputs parameters) {
  std::vector<Tensor> parts(parameters.begin(), parameters.end());
  for (Tensor& part : parts) part = flatten(part);
  return cat(parts);
}

void vector_to_parameters(const Tensor& vector, Inputs parameters) {
  Index total = 0;
  for (const Tensor& parameter : parameters) total += parameter.numel();
  if (vector.shape() != Dims{total}) {
    fail(ErrorKind::Shape, "vector_to_parameters: the parameters have ", total,
         " values, but the vector has shape ", vector.shape());
  }
  const NoGrad no_grad;
  Index start = 0;
  for (const Tensor& parameter : parameters) {
    copy_(parameter, reshape(narrow(vector, 0, start, parameter.numel()), parameter.shape()));
    start += parameter.numel();
  }
}

}  // namespace rushlight::nn
