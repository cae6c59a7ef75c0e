// The built-in optimizers: each turns a group's options into the arguments of one kernel.
#include <array>
#include <limits>

#include "array/compute.h"
#include "autograd/node.h"
#include "backend/backend.h"
#include "core/profiler.h"
#include "ops/checks.h"
#include "rushlight/optim/optimizer.h"

namespace rushlight::optim {

struct FusedOptimizer::Rule {
  UpdateArgs args;
  std::array<const char*, 3> state_names;  ///< of UpdateSlot::state; null where there is none
};

namespace {

double checked(std::string_view name, double value,
               double limit = std::numeric_limits<double>::infinity()) {
  if (!(value >= 0 && value < limit)) {
    fail(ErrorKind::Value, "optimizer: ", name, " must be at least 0 and below ", limit,
         ", but got ", value);
  }
  return value;
}

double option(const Record& group, std::string_view name) {
  return checked(name, group.number(name));
}

UpdateArgs common_args(UpdateRule rule, const Record& group) {
  UpdateArgs args{};
  args.rule = rule;
  args.rate = option(group, "lr");
  args.weight_decay = option(group, "weight_decay");
  args.maximize = group.flag("maximize");
  return args;
}

AdamOptions decoupled(AdamOptions options) {
  options.decoupled_weight_decay = true;
  return options;
}

bool are_alike(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.device() == b.device();
}

/// A parameter's state of that name, made or brought to its dtype, device and layout if need be.
Array state_array(Record& state, const char* name, const Array& parameter) {
  const auto* held = std::get_if<Tensor>(state.find(name));
  if (held == nullptr) {
    Array zeros = empty_like(parameter, parameter.dtype());
    fill(zeros, 0);
    state.set(name, Tensor(zeros));
    return zeros;
  }
  Array array = held->array();
  if (!array.is_dense_in(parameter.order()) || !are_alike(array, parameter)) {
    array = moved(converted(array, parameter.dtype()), parameter.device());
    state.set(name, Tensor(array = laid_out(array, parameter.order())));
  }
  check_writable("optimizer", array);
  return array;
}

/// The arrays of one UpdateSlot, kept alive while the kernel runs.
struct Operands {
  Array parameter;
  Array dense_parameter;  ///< a copy only if the parameter is strided
  Array gradient;
  std::array<Array, 3> state;
};

}  // namespace

void FusedOptimizer::check_options(const Record& group) const { rule_for(group); }
void FusedOptimizer::check_state(const Tensor& parameter, const Record& state) const {
  for (const auto& [name, value] : state.entries()) {
    const auto* tensor = std::get_if<Tensor>(&value);
    if (name == "step") checked(name, state.number(name), 1e18);
    if (tensor == nullptr || name == "step") continue;
    check_real("optimizer", name, tensor->array());
    if (tensor->shape() != parameter.shape()) {
      fail(ErrorKind::Shape, "optimizer: ", name, " has shape ", tensor->shape(),
           " but its parameter has shape ", parameter.shape());
    }
  }
}

void FusedOptimizer::step() {
  const Profiler::Span span(kind(), "step");
  for (const auto& group : std::vector(param_groups())) {
    auto [args, state_names] = rule_for(*group);
    const std::vector<Tensor> members = group->tensors("params");
    std::vector<Operands> operands;
    std::vector<UpdateSlot> slots;
    operands.reserve(members.size());
    slots.reserve(members.size());
    for (const Tensor& parameter : members) {
      if (!parameter.grad().defined()) continue;
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): other threads may run
      const Array data = parameter.array();
      check_real("optimizer", "a parameter", data);
      check_writable("optimizer", data);
      const Dims order = data.order();
      Operands& own = operands.emplace_back(
          Operands{data,
                   laid_out(data, order),
                   laid_out(moved(Array(parameter.grad().array()), data.device()), order),
                   {}});
      UpdateSlot& slot = slots.emplace_back(
          UpdateSlot{data.numel(), buffer_of(own.dense_parameter), buffer_of(own.gradient), {}, 1});

      Record& state = *state_of(parameter);
      check_state(parameter, state);
      if (args.rule == UpdateRule::Sgd) {  // it keeps no count, and only its first step differs
        slot.step = std::get_if<Tensor>(state.find("momentum_buffer")) == nullptr ? 1 : 2;
      } else {
        slot.step = state.find("step") == nullptr ? 1 : state.number("step") + 1;
        state.set("step", static_cast<Index>(slot.step));
      }
      for (std::size_t i = 0; i < state_names.size(); ++i) {
        if (state_names[i] != nullptr)
          own.state[i] = state_array(state, state_names[i], own.dense_parameter);
        slot.state[i] = buffer_of(own.state[i]);
      }
    }
    link_training_kernels();
    // One call for each run of parameters of one dtype on one device.
    for (std::size_t first = 0, last = 0; first < slots.size(); first = last) {
      const Array& leader = operands[first].parameter;
      while (last < slots.size() && are_alike(operands[last].parameter, leader)) ++last;
      args.dtype = leader.dtype();
      args.slots = &slots[first];
      args.slot_count = static_cast<Index>(last - first);
      kernels_of(leader).update(args);
    }
    for (const Operands& own : operands) {
      if (!own.dense_parameter.is_same_window(own.parameter))
        copy(own.parameter, own.dense_parameter);
      own.parameter.note_write();
    }
  }
}

SGD::SGD(std::vector<Tensor> parameters, const SgdOptions& options)
    : FusedOptimizer({{"lr", options.lr},
                      {"momentum", options.momentum},
                      {"dampening", options.dampening},
                      {"weight_decay", options.weight_decay},
                      {"nesterov", options.nesterov},
                      {"maximize", options.maximize}}) {
  adopt(std::move(parameters));
}

FusedOptimizer::Rule SGD::rule_for(const Record& group) const {
  UpdateArgs args = common_args(UpdateRule::Sgd, group);
  args.momentum = option(group, "momentum");
  args.dampening = group.number("dampening");
  args.nesterov = group.flag("nesterov");
  if (args.nesterov && (args.momentum == 0 || args.dampening != 0)) {
    fail(ErrorKind::Value, "SGD: nesterov needs momentum and no dampening, but they are ",
         args.momentum, " and ", args.dampening);
  }
  return {args, {args.momentum != 0 ? "momentum_buffer" : nullptr}};
}

Adam::Adam(std::vector<Tensor> parameters, const AdamOptions& options)
    : FusedOptimizer({{"lr", options.lr},
                      {"betas", std::vector{options.beta1, options.beta2}},
                      {"eps", options.eps},
                      {"weight_decay", options.weight_decay},
                      {"amsgrad", options.amsgrad},
                      {"maximize", options.maximize},
                      {"decoupled_weight_decay", options.decoupled_weight_decay}}) {
  adopt(std::move(parameters));
}

FusedOptimizer::Rule Adam::rule_for(const Record& group) const {
  const std::vector<double> betas = group.numbers("betas");
  if (betas.size() != 2)
    fail(ErrorKind::Value, "Adam: betas must be two numbers, but got ", betas.size());
  UpdateArgs args = common_args(UpdateRule::Adam, group);
  args.momentum = checked("the first beta", betas[0], 1);
  args.smoothing = checked("the second beta", betas[1], 1);
  args.epsilon = option(group, "eps");
  args.decoupled_decay = group.flag("decoupled_weight_decay");
  return {args, {"exp_avg", "exp_avg_sq", group.flag("amsgrad") ? "max_exp_avg_sq" : nullptr}};
}

AdamW::AdamW(std::vector<Tensor> parameters, AdamOptions options)
    : Adam(std::move(parameters), decoupled(options)) {}

RMSprop::RMSprop(std::vector<Tensor> parameters, const RmsPropOptions& options)
    : FusedOptimizer({{"lr", options.lr},
                      {"momentum", options.momentum},
                      {"alpha", options.alpha},
                      {"eps", options.eps},
                      {"centered", options.centered},
                      {"weight_decay", options.weight_decay},
                      {"maximize", options.maximize}}) {
  adopt(std::move(parameters));
}

FusedOptimizer::Rule RMSprop::rule_for(const Record& group) const {
  UpdateArgs args = common_args(UpdateRule::RmsProp, group);
  args.momentum = option(group, "momentum");
  args.smoothing = option(group, "alpha");
  args.epsilon = option(group, "eps");
  return {args,
          {"square_avg", args.momentum != 0 ? "momentum_buffer" : nullptr,
           group.flag("centered") ? "grad_avg" : nullptr}};
}

Adadelta::Adadelta(std::vector<Tensor> parameters, const AdadeltaOptions& options)
    : FusedOptimizer({{"lr", options.lr},
                      {"rho", options.rho},
                      {"eps", options.eps},
                      {"weight_decay", options.weight_decay},
                      {"maximize", options.maximize}}) {
  adopt(std::move(parameters));
}

FusedOptimizer::Rule Adadelta::rule_for(const Record& group) const {
  UpdateArgs args = common_args(UpdateRule::Adadelta, group);
  args.smoothing = checked("rho", group.number("rho"), 1);
  args.epsilon = option(group, "eps");
  return {args, {"square_avg", "acc_delta"}};
}

}  // namespace rushlight::optim
