#include "bindings/optim/optimizers.h"

#include <pybind11/typing.h>

#include "rushlight/autograd.h"

namespace rushlight::python {
namespace {

using namespace optim;

py::dict state_dict(Optimizer& self) {
  const OptimizerState saved = self.state_dict();
  py::dict states;
  for (const auto& [number, state] : saved.state) states[py::int_(number)] = to_dict(state);
  py::list groups;
  for (const Record& group : saved.param_groups) groups.append(to_dict(group));
  return py::dict("state"_a = states, "param_groups"_a = groups);
}

void load_state_dict(Optimizer& self, const py::dict& contents) {
  OptimizerState saved;
  for (const auto& [number, state] : py::dict(contents["state"]))
    saved.state[number.cast<Index>()] = to_record(state);
  for (const py::handle group : contents["param_groups"]) {
    const py::dict options = group.attr("copy")();
    const auto numbers = options["params"].cast<std::vector<Index>>();
    options["params"] = py::list();  // which keeps its place among the keys
    saved.param_groups.emplace_back(to_record(options)).set("params", numbers);
  }
  self.load_state_dict(saved);
}

/// PyTorch's `foreach` and `fused` choose between implementations of one rule, of which there is
/// one here. They and two more of its switches are kept as options, so that state dicts are alike.
using Hint = std::optional<bool>;

template <class Kind, class Options>
std::unique_ptr<Kind> make(const py::object& params, const Options& options, Hint loop_hint,
                           Hint fused_hint = {}) {
  auto optimizer = std::make_unique<Kind>(std::vector<Tensor>(), options);
  Record& defaults = optimizer->defaults;
  defaults.set("foreach", loop_hint ? Field(*loop_hint) : Field());
  defaults.set("differentiable", false);
  if (!std::is_same_v<Kind, SGD>) defaults.set("capturable", false);
  if (std::is_same_v<Kind, SGD> || std::is_base_of_v<Adam, Kind>)
    defaults.set("fused", fused_hint ? Field(*fused_hint) : Field());
  add_groups(*optimizer, params);
  return optimizer;
}

template <class Kind, class Parent>
void bind_adam(py::module_& module, const char* name, double default_decay, const char* doc) {
  using Betas = std::pair<double, double>;
  py::classh<Kind, Parent>(module, name, py::custom_type_setup(enable_attributes), doc)
      .def(py::init([](const py::object& params, double lr, Betas betas, double eps,
                       double weight_decay, bool amsgrad, bool maximize, Hint loop, Hint fused,
                       bool decoupled) {
             return make<Kind>(params,
                               AdamOptions{lr, betas.first, betas.second, eps, weight_decay,
                                           amsgrad, maximize, decoupled},
                               loop, fused);
           }),
           "params"_a, "lr"_a = 1e-3, "betas"_a = Betas(0.9, 0.999), "eps"_a = 1e-8,
           "weight_decay"_a = default_decay, "amsgrad"_a = false, py::kw_only(),
           "maximize"_a = false, "foreach"_a = py::none(), "fused"_a = py::none(),
           "decoupled_weight_decay"_a = default_decay != 0);
}

py::object step(Optimizer& self, const py::object& closure) {
  py::object loss = py::none();
  if (!closure.is_none()) {
    if (!py::isinstance<py::function>(closure))
      refuse_argument("closure", "a function or None", closure);
    const NoGrad restores_mode;
    set_grad_enabled(true);
    loss = call_python(closure, py::tuple());
  }
  self.step();
  return loss;
}

/// `optimizer.state`: as with a defaultdict, asking for a parameter's state creates it.
struct States {
  py::dict filled() const {
    py::dict states;
    for (const Tensor& parameter : optimizer->parameters()) {
      const auto& state = optimizer->state_of(parameter);
      if (!state->entries().empty()) states[py::cast(parameter)] = state;
    }
    return states;
  }

  std::shared_ptr<Optimizer> optimizer;
};

void bind_states(py::module_& module) {
  py::class_<States>(module, "States", "What an optimizer remembers, by parameter.")
      .def("__getitem__",
           [](const States& self, const Tensor& parameter) {
             return self.optimizer->state_of(parameter);
           })
      .def("__setitem__",
           [](const States& self, const Tensor& parameter, const py::object& state) {
             *self.optimizer->state_of(parameter) = to_record(state);
           })
      .def("__contains__",
           [](const States& self, const Tensor& parameter) {
             return !self.optimizer->state_of(parameter)->entries().empty();
           })
      .def("__len__", [](const States& self) { return self.filled().size(); })
      .def("__iter__", [](const States& self) { return py::iter(self.filled()); })
      .def("__repr__", [](const States& self) { return py::repr(self.filled()); })
      .def(
          "get",
          [](const States& self, const Tensor& parameter, const py::object& fallback) {
            return self.filled().attr("get")(parameter, fallback);
          },
          "parameter"_a, "default"_a = py::none())
      .def("clear",
           [](const States& self) {
             for (const Tensor& parameter : self.optimizer->parameters())
               *self.optimizer->state_of(parameter) = {};
           })
      .def("keys", [](const States& self) { return self.filled().attr("keys")(); })
      .def("values", [](const States& self) { return self.filled().attr("values")(); })
      .def("items", [](const States& self) { return self.filled().attr("items")(); });
}

void bind_base(py::module_& module) {
  py::classh<Optimizer> type(
      module, "Optimizer", py::custom_type_setup(enable_attributes),
      "The base of optimizers. A subclass defines `step`, over `param_groups` and `state`.");
  def_callback(type, "__reduce__", &Callbacks::reduce_optimizer);
  def_callback(type, "__setstate__", &Callbacks::restore_optimizer);
  type.def(py::init([](const py::object& params, const py::dict& defaults) {
             auto optimizer = std::make_unique<Optimizer>(to_record(defaults));
             add_groups(*optimizer, params);
             return optimizer;
           }),
           "params"_a, "defaults"_a)
      .def("step", step, "closure"_a = py::none(),
           "Update every parameter that has a gradient. Returns what `closure` returns.")
      .def("zero_grad", &Optimizer::zero_grad, "set_to_none"_a = true,
           "Drop the gradients of all parameters.")
      .def(
          "add_param_group",
          [](Optimizer& self, const py::object& group) {
            if (!py::hasattr(group, "keys")) refuse_argument("param_group", "a dict", group);
            self.add_param_group(to_record(group));
          },
          "param_group"_a, "Add a dict of 'params' and of the options that differ from `defaults`.")
      .def_property_readonly(
          "param_groups",
          [](const Optimizer& self) -> py::typing::List<Record> {
            return fixed_list(py::cast(self.param_groups()));
          },
          "One mapping per group. A change to its options counts from the next step.")
      .def_property_readonly(
          "state", [](std::shared_ptr<Optimizer> self) { return States{std::move(self)}; },
          "For each parameter, a mapping of what the optimizer remembers.")
      .def_property_readonly("_kind", &Optimizer::kind)
      .def("state_dict", state_dict,
           "The options and the state, with parameters known by their number.")
      .def("load_state_dict", load_state_dict, "state_dict"_a,
           "Resume from a `state_dict()`, copying its tensors.")
      .def_readonly("defaults", &Optimizer::defaults,
                    "The options of groups that do not set their own.");
}

}  // namespace

void add_groups(Optimizer& optimizer, const py::object& params) {
  if (py::isinstance<TensorImpl>(params) || !py::isinstance<py::iterable>(params))
    refuse_argument("params", "an iterable of tensors or dicts", params);
  const py::object entries = py::isinstance<py::set>(params) ? params : py::list(params);
  if (py::len(entries) == 0) fail(ErrorKind::Value, "optimizer: there are no parameters to train");
  if (py::hasattr(*entries.begin(), "keys")) {
    for (const py::handle group : entries) optimizer.add_param_group(to_record(group));
  } else {
    optimizer.add_param_group({{"params", to_field("params", entries)}});
  }
}

void bind_optimizers(py::module_& module) {
  bind_record(module);
  bind_states(module);
  bind_base(module);

  py::classh<SGD, Optimizer>(module, "SGD", py::custom_type_setup(enable_attributes),
                             "Gradient descent, with optional momentum.")
      .def(py::init([](const py::object& params, double lr, double momentum, double dampening,
                       double weight_decay, bool nesterov, bool maximize, Hint loop, Hint fused) {
             return make<SGD>(params,
                              SgdOptions{lr, momentum, dampening, weight_decay, nesterov, maximize},
                              loop, fused);
           }),
           "params"_a, "lr"_a = 1e-3, "momentum"_a = 0.0, "dampening"_a = 0.0,
           "weight_decay"_a = 0.0, "nesterov"_a = false, py::kw_only(), "maximize"_a = false,
           "foreach"_a = py::none(), "fused"_a = py::none());
  bind_adam<Adam, Optimizer>(
      module, "Adam", 0, "Steps along the mean gradient, scaled by the root of its mean square.");
  bind_adam<AdamW, Adam>(module, "AdamW", 0.01,
                         "Adam, with a decay that shrinks the weights directly.");
  py::classh<RMSprop, Optimizer>(module, "RMSprop", py::custom_type_setup(enable_attributes),
                                 "Steps along the gradient, scaled by the root of its mean square.")
      .def(py::init([](const py::object& params, double lr, double alpha, double eps,
                       double weight_decay, double momentum, bool centered, Hint loop,
                       bool maximize) {
             return make<RMSprop>(
                 params, RmsPropOptions{lr, alpha, eps, weight_decay, momentum, centered, maximize},
                 loop);
           }),
           "params"_a, "lr"_a = 1e-2, "alpha"_a = 0.99, "eps"_a = 1e-8, "weight_decay"_a = 0.0,
           "momentum"_a = 0.0, "centered"_a = false, py::kw_only(), "foreach"_a = py::none(),
           "maximize"_a = false);
  py::classh<Adadelta, Optimizer>(
      module, "Adadelta", py::custom_type_setup(enable_attributes),
      "Scales the gradient by the ratio of recent steps to recent gradients.")
      .def(py::init([](const py::object& params, double lr, double rho, double eps,
                       double weight_decay, Hint loop, bool maximize) {
             return make<Adadelta>(params, AdadeltaOptions{lr, rho, eps, weight_decay, maximize},
                                   loop);
           }),
           "params"_a, "lr"_a = 1.0, "rho"_a = 0.9, "eps"_a = 1e-6, "weight_decay"_a = 0.0,
           "foreach"_a = py::none(), py::kw_only(), "maximize"_a = false);
}

}  // namespace rushlight::python
