// Where a backward pass leaves its results: in each leaf's grad(), or with the caller.
#include <unordered_map>

#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/backward_pass.h"
#include "autograd/strides.h"
#include "backend/backend.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

void add_to_grad(const Tensor& tensor, Gradient gradient, bool create_graph) {
  const Tensor& total = tensor.grad();
  if (gradient.values.dtype() != tensor.dtype())  // set_data() has converted the tensor
    gradient.values = converted(gradient.values, tensor.dtype());
  if (total.defined() && !create_graph) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): other threads may run meanwhile
    const Array sum = total.array();
    const Array written = physical(sum);
    copy(written, gradient.values, Write::Add);
    return finish_write(sum, written);
  }
  if (gradient.values.device() != tensor.device())
    gradient.values = moved(gradient.values, tensor.device());
  if (total.defined())
    gradient.add(Gradient::of(total, true));  // a graph may have kept the old one
  tensor.impl()->grad = std::move(gradient).owned(gradient_strides(tensor));
}

}  // namespace

void autograd::backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& gradients,
                        std::optional<bool> retain_graph, bool create_graph) {
  link_training_kernels();
  constexpr std::size_t kUsualLeaves = 16;
  std::vector<std::pair<Tensor, Gradient>> results;
  results.reserve(kUsualLeaves);
  BackwardPass pass(retain_graph, create_graph);
  pass.start_at(outputs, gradients);
  pass.run([&](const Node& node, const Gradient& gradient) {
    if (auto receiver = node.receiver.lock()) results.emplace_back(std::move(receiver), gradient);
  });
  for (auto& [tensor, gradient] : results) {
    if (!tensor.grad().defined()) continue;
    check_writable("backward", tensor.grad().array());
    if (gradient.values.may_overlap(physical(tensor.grad().array())))
      gradient.values = copy_of(gradient.values);
  }
  for (auto& [tensor, gradient] : results) {
    if (gradient.values.shape() != tensor.shape())
      continue;  // set_data() has made it another tensor
    add_to_grad(tensor, std::move(gradient), create_graph);
  }
}

std::vector<Tensor> autograd::grad(const std::vector<Tensor>& outputs,
                                   const std::vector<Tensor>& inputs,
                                   const std::vector<Tensor>& gradients,
                                   std::optional<bool> retain_graph, bool create_graph) {
  link_training_kernels();
  return nested_grad(outputs, inputs, gradients, retain_graph, create_graph);
}

std::vector<Tensor> nested_grad(const std::vector<Tensor>& outputs,
                                const std::vector<Tensor>& inputs,
                                const std::vector<Tensor>& gradients,
                                std::optional<bool> retain_graph, bool create_graph) {
  std::vector<const Node*> targets;
  for (const Tensor& input : inputs) {
    if (!input.requires_grad()) {
      fail(ErrorKind::State, "grad: input ", targets.size(), " (shape ", input.shape(),
           ") does not require grad");
    }
    targets.push_back(input.impl()->node.get());
  }
  std::unordered_map<const Node*, Gradient> found;
  for (const Node* target : targets) found[target] = {};

  BackwardPass pass(retain_graph, create_graph);
  pass.start_at(outputs, gradients);
  pass.restrict_to({targets.begin(), targets.end()});
  pass.run([&](const Node& node, const Gradient& gradient) {
    if (found.contains(&node)) found[&node] = gradient;
  });
  std::vector<Tensor> results;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    Gradient gradient = found[targets[i]];
    const Dims& shape = targets[i]->shape;  // set_data() may have changed the input's
    const Dims strides =
        inputs[i].shape() == shape ? gradient_strides(inputs[i]) : row_major_strides(shape);
    results.push_back(gradient.values.defined() ? std::move(gradient).owned(strides) : Tensor());
  }
  return results;
}

}  // namespace rushlight
