#include "record.h"
#include "rushlight/autograd.h"
#include "rushlight/optim/optimizer.h"

namespace rushlight::python {
namespace {

using namespace optim;

/// Gives an optimizer its parameters: an iterable of tensors, or of dicts that describe groups.
template <class Kind>
std::unique_ptr<Kind> with_groups(std::unique_ptr<Kind> optimizer, const py::object& params) {
  if (py::isinstance<TensorImpl>(params)) {
    fail(ErrorKind::DType,
         "optimizer: params must be an iterable of tensors or dicts, but got one tensor");
  }
  const py::object entries = py::isinstance<py::set>(params) ? params : py::list(params);
  if (py::len(entries) == 0) fail(ErrorKind::Value, "optimizer: there are no parameters to train");
  if (py::hasattr(*entries.begin(), "keys")) {
    for (const py::handle group : entries) optimizer->add_param_group(to_record(group));
  } else {
    optimizer->add_param_group({{"params", to_field("params", entries)}});
  }
  return optimizer;
}

template <class Kind, class Options>
std::unique_ptr<Kind> make(const py::object& params, const Options& options) {
  return with_groups(std::make_unique<Kind>(std::vector<Tensor>(), options), params);
}

py::object step(Optimizer& self, const py::object& closure) {
  py::object loss = py::none();
  if (!closure.is_none()) {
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
      .def("keys", [](const States& self) { return self.filled().attr("keys")(); })
      .def("values", [](const States& self) { return self.filled().attr("values")(); })
      .def("items", [](const States& self) { return self.filled().attr("items")(); });
}

void bind_base(py::module_& module) {
  py::classh<Optimizer>(
      module, "Optimizer", py::dynamic_attr(),
      "The base of optimizers. A subclass defines `step`, over `param_groups` and `state`.")
      .def(py::init([](const py::object& params, const py::dict& defaults) {
             return with_groups(std::make_unique<Optimizer>(to_record(defaults)), params);
           }),
           "params"_a, "defaults"_a)
      .def("step", step, "closure"_a = py::none(),
           "Update every parameter that has a gradient. Returns what `closure` returns.")
      .def("zero_grad", &Optimizer::zero_grad, "set_to_none"_a = true,
           "Drop the gradients of all parameters.")
      .def(
          "add_param_group",
          [](Optimizer& self, const py::object& group) { self.add_param_group(to_record(group)); },
          "param_group"_a, "Add a dict of 'params' and of the options that differ from `defaults`.")
      .def_property_readonly(
          "param_groups", &Optimizer::param_groups,
          "One mapping per group. A change to its options counts from the next step.")
      .def_property_readonly(
          "state", [](std::shared_ptr<Optimizer> self) { return States{std::move(self)}; },
          "For each parameter, a mapping of what the optimizer remembers.")
      .def_readonly("defaults", &Optimizer::defaults,
                    "The options of groups that do not set their own.");
}

}  // namespace

void bind_optimizers(py::module_& module) {
  bind_record(module);
  bind_states(module);
  bind_base(module);

  // PyTorch's `foreach` and `fused` choose between implementations of one rule. Here there is one.
  using Hint = std::optional<bool>;
  using Betas = std::pair<double, double>;
  py::classh<SGD, Optimizer>(module, "SGD", py::dynamic_attr(),
                             "Gradient descent, with optional momentum.")
      .def(py::init([](const py::object& params, double lr, double momentum, double dampening,
                       double weight_decay, bool nesterov, bool maximize, Hint, Hint) {
             return make<SGD>(
                 params, SgdOptions{lr, momentum, dampening, weight_decay, nesterov, maximize});
           }),
           "params"_a, "lr"_a = 1e-3, "momentum"_a = 0.0, "dampening"_a = 0.0,
           "weight_decay"_a = 0.0, "nesterov"_a = false, py::kw_only(), "maximize"_a = false,
           "foreach"_a = py::none(), "fused"_a = py::none());
  py::classh<Adam, Optimizer>(
      module, "Adam", py::dynamic_attr(),
      "Steps along the mean gradient, scaled by the root of its mean square.")
      .def(py::init([](const py::object& params, double lr, Betas betas, double eps,
                       double weight_decay, bool amsgrad, bool maximize, Hint, Hint,
                       bool decoupled) {
             return make<Adam>(params, AdamOptions{lr, betas.first, betas.second, eps, weight_decay,
                                                   amsgrad, maximize, decoupled});
           }),
           "params"_a, "lr"_a = 1e-3, "betas"_a = Betas(0.9, 0.999), "eps"_a = 1e-8,
           "weight_decay"_a = 0.0, "amsgrad"_a = false, py::kw_only(), "maximize"_a = false,
           "foreach"_a = py::none(), "fused"_a = py::none(), "decoupled_weight_decay"_a = false);
}

}  // namespace rushlight::python
