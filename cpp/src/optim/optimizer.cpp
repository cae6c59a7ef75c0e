#include "rushlight/optim/optimizer.h"

#include <unordered_set>

#include "rushlight/error.h"
#include "rushlight/nn/module.h"

namespace rushlight::optim {

void Optimizer::step() { fail(ErrorKind::Unsupported, "this optimizer has no step()"); }

void Optimizer::zero_grad(bool set_to_none) const {
  nn::clear_gradients(parameters(), set_to_none);
}

void Optimizer::add_param_group(Record group) {
  std::unordered_set<const TensorImpl*> earlier;
  for (const Tensor& parameter : parameters()) earlier.insert(parameter.impl().get());
  std::unordered_set<const TensorImpl*> seen;
  std::vector<Tensor> distinct;
  for (const Tensor& parameter : group.tensors("params")) {
    if (!parameter.is_leaf()) {
      fail(ErrorKind::Value, "optimizer: only leaves can be trained, but the tensor of shape ",
           parameter.shape(), " comes from '", parameter.history(), "'");
    }
    if (earlier.contains(parameter.impl().get())) {
      fail(ErrorKind::Value, "optimizer: the parameter of shape ", parameter.shape(),
           " is in more than one group");
    }
    if (seen.insert(parameter.impl().get()).second) distinct.push_back(parameter);
  }
  group.set("params", std::move(distinct));
  for (const auto& [name, value] : defaults.entries()) {
    if (group.find(name) == nullptr) group.set(name, value);
  }
  check_options(group);
  groups_.push_back(std::make_shared<Record>(std::move(group)));
}

void Optimizer::adopt(std::vector<Tensor> parameters) {
  check_options(defaults);
  if (!parameters.empty()) add_param_group({{"params", std::move(parameters)}});
}

std::vector<Tensor> Optimizer::parameters() const {
  std::vector<Tensor> all;
  for (const auto& group : groups_) {
    const std::vector<Tensor>& own = group->tensors("params");
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

const std::shared_ptr<Record>& Optimizer::state_of(const Tensor& parameter) {
  std::shared_ptr<Record>& state = state_[parameter.impl()];
  if (state == nullptr) state = std::make_shared<Record>();
  return state;
}

}  // namespace rushlight::optim
