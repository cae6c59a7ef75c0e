#include "rushlight/optim/optimizer.h"

#include <unordered_set>

#include "rushlight/error.h"
#include "rushlight/nn/module.h"
#include "rushlight/ops.h"

namespace rushlight::optim {
namespace {

/// As in PyTorch, floats take the parameter's dtype.
Record deep_copy(const Record& state, const Tensor& parameter) {
  Record copy = state;
  for (const auto& [name, value] : state.entries()) {
    const auto* tensor = std::get_if<Tensor>(&value);
    if (tensor == nullptr) continue;
    const bool is_count = name == "step";
    const bool converts =
        !is_count && is_floating(tensor->dtype()) && is_floating(parameter.dtype());
    const Tensor values = to(tensor->detach(), converts ? parameter.dtype() : tensor->dtype());
    copy.set(name, clone(to(values, is_count ? Device() : parameter.device())));
  }
  return copy;
}

}  // namespace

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
  complete(group);
  groups_.push_back(std::make_shared<Record>(std::move(group)));
}

void Optimizer::complete(Record& group) const {
  for (const auto& [name, value] : defaults.entries()) {
    if (group.find(name) == nullptr) group.set(name, value);
  }
  check_options(group);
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

void Optimizer::set_lr(double rate) const {
  for (const auto& group : groups_) group->set("lr", rate);
}

OptimizerState Optimizer::state_dict() {
  OptimizerState saved;
  Index next = 0;
  for (const auto& group : groups_) {
    std::vector<Index> numbers;
    for (const Tensor& parameter : group->tensors("params")) {
      if (!state_of(parameter)->entries().empty()) saved.state[next] = *state_of(parameter);
      numbers.push_back(next++);
    }
    saved.param_groups.emplace_back(*group).set("params", std::move(numbers));
  }
  return saved;
}

void Optimizer::load_state_dict(const OptimizerState& saved) {
  if (saved.param_groups.size() != groups_.size()) {
    fail(ErrorKind::Value, "load_state_dict: there are ", saved.param_groups.size(),
         " parameter groups, but the optimizer has ", groups_.size());
  }
  std::vector<std::pair<Record*, Record>> replacements;
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    const std::vector<Tensor>& own = groups_[i]->tensors("params");
    const std::vector<Index>& numbers = saved.param_groups[i].integers("params");
    if (numbers.size() != own.size()) {
      fail(ErrorKind::Value, "load_state_dict: group ", i, " has ", numbers.size(),
           " parameters, but the optimizer's has ", own.size());
    }
    for (std::size_t j = 0; j < own.size(); ++j) {
      const auto found = saved.state.find(numbers[j]);
      Record state = found != saved.state.end() ? deep_copy(found->second, own[j]) : Record();
      check_state(own[j], state);
      replacements.emplace_back(state_of(own[j]).get(), std::move(state));
    }
    Record group = saved.param_groups[i];
    group.set("params", own);
    complete(group);
    replacements.emplace_back(groups_[i].get(), std::move(group));
  }
  for (auto& [record, replacement] : replacements) *record = std::move(replacement);
}

Value Optimizer::saved_state() {
  const OptimizerState saved = state_dict();
  Value::Dict states;
  for (const auto& [number, state] : saved.state) states.push_back({number, value_of(state)});
  Value::List groups;
  for (const Record& group : saved.param_groups) groups.push_back(value_of(group));
  return Value::Dict{{"state", std::move(states)}, {"param_groups", std::move(groups)}};
}

void Optimizer::restore_state(const Value& saved) {
  OptimizerState restored;
  for (const auto& [number, state] : saved.at<Value::Dict>("state"))
    restored.state[number.as<Index>("a parameter's number")] = record_of(state);
  for (const Value& group : saved.at<Value::List>("param_groups"))
    restored.param_groups.push_back(record_of(group));
  load_state_dict(restored);
}

}  // namespace rushlight::optim
