#include "bindings/graph/arguments.h"
#include "bindings/graph/sizes.h"
#include "bindings/io/files.h"
#include "bindings/support/argument_errors.h"
#include "bindings/support/record.h"
#include "bindings/support/values.h"
#include "rushlight/nn/evaluation_mode.h"

namespace rushlight::python {
namespace {

template <class T>
using List = py::typing::List<T>;
/// (shape, dtype), with None for a size that varies.
using Port = py::typing::Tuple<py::typing::Tuple<std::optional<Index>, py::ellipsis>, DType>;

/// The types of a graph's values at each of its examples, which show the sizes that vary.
class Ports {
 public:
  /// `with_names`, a size that is one of the dynamic dimensions has that name in place of None.
  explicit Ports(const Graph& graph, bool with_names = false)
      : graph_(graph), with_names_(with_names) {
    for (const Sizes& sizes : graph.examples) types_.push_back(graph.types(sizes));
  }

  Port of(Index node) const {
    const auto& [dtype, shape] = types_[0][node];
    py::tuple sizes(shape.size());
    for (int axis = 0; axis < shape.size(); ++axis) sizes[axis] = size_of(node, axis);
    return py::make_tuple(sizes, dtype);
  }

  List<Port> inputs() const {
    py::list ports;
    for (Index node = 0; node < graph_.input_count(); ++node) ports.append(of(node));
    return ports;
  }

  List<Port> of_each(std::span<const Index> nodes) const {
    py::list ports;
    for (const Index node : nodes) ports.append(of(node));
    return ports;
  }

 private:
  py::object size_of(Index node, int axis) const {
    // Two dimensions may have to be equal, and an input still has its own.
    if (with_names_ && node < graph_.input_count() && graph_.dims_of(node)[axis] >= 0)
      return py::cast(graph_.dims[graph_.dims_of(node)[axis]].name);
    std::vector<Index> sizes;
    sizes.reserve(types_.size());
    for (const std::vector<TensorType>& types : types_) sizes.push_back(types[node].shape[axis]);
    if (std::ranges::count(sizes, sizes[0]) == std::ssize(sizes)) return py::cast(sizes[0]);
    for (Index dim = 0; dim < std::ssize(graph_.dims) && with_names_; ++dim) {
      const auto own = [&](const Sizes& example) { return example[dim]; };
      if (std::ranges::equal(sizes, graph_.examples, {}, {}, own))
        return py::cast(graph_.dims[dim].name);
    }
    return py::none();
  }

  const Graph& graph_;
  bool with_names_;
  std::vector<std::vector<TensorType>> types_;
};

std::vector<DynamicDims> dynamic_dims_of(const Frozen& self) {
  std::vector<DynamicDims> all(self.graph.input_count());
  for (Index input = 0; input < std::ssize(all); ++input) {
    const Dims places = self.graph.dims_of(input);
    for (int axis = 0; axis < places.size(); ++axis) {
      if (places[axis] >= 0) all[input][axis] = self.graph.dims[places[axis]].name;
    }
  }
  return all;
}

py::object call(const Frozen& self, const py::args& nested) {
  const std::vector<py::object> arguments = flat_arguments(self.graph, nested);
  std::vector<Tensor> inputs;
  inputs.reserve(arguments.size());
  for (const py::object& argument : arguments) inputs.push_back(to_tensor(argument, "each input"));
  // An array or a list may have been converted, and would then miss its update.
  for (const Index input : self.graph.state) {
    if (input < std::ssize(inputs) && !py::isinstance<TensorImpl>(arguments[input]))
      fail(ErrorKind::DType, "the frozen model's input ", input,
           " is state, and must be a Tensor; from_numpy() makes one of an array");
  }
  const std::vector<Tensor> outputs = FrozenModel(self.model)(inputs);  // a copy outlives a to()
  return from_value(self.graph.result.map([&](const Value& leaf) {
    return leaf.is<Index>() ? Value(outputs[leaf.as<Index>()]) : leaf;
  }));
}

void save_frozen(const Frozen& self, const py::object& file) {
  write_to(file, [&](const Destination& destination) { save_graph(self.graph, destination); });
}

py::object formulas_for_python(const Graph& graph, const std::vector<SizeFormula>& formulas) {
  Value::List values;
  for (const SizeFormula& formula : formulas) values.push_back(formula.to_value(graph.dim_names()));
  return from_value(values);
}

/// For ONNX export: (op, inputs, attributes, formulas, port) for each node.
py::list describe_nodes(const Frozen& self) {
  const Ports ports(self.graph);
  py::list nodes;
  for (const Graph::Node& node : self.graph.nodes) {
    py::dict formulas;
    for (const auto& [name, own] : node.formulas)
      formulas[py::str(name)] = formulas_for_python(self.graph, own);
    nodes.append(py::make_tuple(node.op, node.inputs, to_dict(node.attributes), formulas,
                                ports.of(static_cast<Index>(nodes.size()))));
  }
  return nodes;
}

/// Likewise: each dimension's ranges of checked sizes, and the conditions.
std::pair<py::dict, py::object> describe_conditions(const Frozen& self) {
  py::dict checked;
  for (const DynamicDim& dim : self.graph.dims) {
    py::list ranges;
    for (const auto& [first, last] : dim.checked) ranges.append(py::make_tuple(first, last));
    checked[py::str(dim.name)] = ranges;
  }
  return {checked, formulas_for_python(self.graph, self.graph.conditions)};
}

void bind_preparation(py::module_& module) {
  const auto settings = [](const Preparation& self) {
    return py::make_tuple(self.mean, self.deviation, self.resize);
  };
  py::class_<Preparation>(
      module, "Preparation",
      "How pictures become a model's input: fitted to its size, then (byte / 255 - mean) / std.")
      .def(py::init([](const Numbers<double>& mean, const Numbers<double>& deviation,
                       std::string resize) {
             Preparation preparation{mean, deviation, std::move(resize)};
             preparation.check();
             return preparation;
           }),
           "mean"_a = 0.0, "std"_a = 1.0, "resize"_a = "stretch")
      .def_readonly("mean", &Preparation::mean, "One value for all channels, or one for each.")
      .def_readonly("std", &Preparation::deviation, "One value for all channels, or one for each.")
      .def_readonly("resize", &Preparation::resize,
                    "'stretch', or 'crop' to keep the proportions and the centre.")
      .def("__call__", &Preparation::operator(), "pixels"_a,
           "The arithmetic, on bytes or on floats from 0 to 1.")
      .def("__eq__",
           [=](const Preparation& self, const py::object& other) {
             return py::isinstance<Preparation>(other) &&
                    settings(self).equal(settings(other.cast<Preparation>()));
           })
      .def("__repr__",
           [=](const Preparation& self) {
             return py::str("Preparation(mean={}, std={}, resize={!r})").format(*settings(self));
           })
      .def("__reduce__", [=](const Preparation& self) {
        return py::make_tuple(py::type::of<Preparation>(), settings(self));
      });
}

/// The model itself, or the owner of that method. Null if that is no module.
nn::Module* module_behind(const py::object& model) {
  const py::object owner = py::getattr(model, "__self__", model);
  return py::isinstance<nn::Module>(owner) ? owner.cast<nn::Module*>() : nullptr;
}

/// C++ knows only of overrides of train(), and Python's eval() may have one too.
std::unique_ptr<nn::EvaluationMode> hold_in_evaluation_mode(const py::object& self) {
  if (!py::isinstance<nn::Module>(self)) refuse_argument("module", "a Module", self);
  auto mode = std::make_unique<nn::EvaluationMode>(self.cast<nn::Module&>());
  if (!py::type::of(self).attr("eval").is(py::type::of<nn::Module>().attr("eval")))
    call_python(self.attr("eval"), py::tuple());
  return mode;
}

void set_state(TraceOptions& options, const StateArguments& given, const Example& example) {
  if (!given) return;
  if (const auto* written = std::get_if<std::vector<Index>>(&*given)) {
    options.state = example.inputs_in(*written);
    return;
  }
  std::vector<Index> arguments;
  for (const auto& [argument, item] : std::get<1>(*given)) {
    arguments.push_back(argument);
    options.state_from.push_back(item);
  }
  options.state = example.inputs_in(arguments);
}

TraceOptions trace_options(const FreezeOptions& given, const py::object& model,
                           const Example& example) {
  TraceOptions options{module_behind(model), given.dynamic_batch,
                       example.for_each_input(given.batch_dims.value_or(BatchDims::value_type()))};
  options.check_sizes = given.check_sizes.value_or(CheckSizes::value_type());
  set_state(options, given.state, example);
  if (!given.dynamic_dims) return options;
  if (const auto* shared = std::get_if<DynamicDims>(&*given.dynamic_dims)) {
    options.dynamic_dims.assign(example.inputs.size(), *shared);
    return options;
  }
  for (const auto& own : example.for_each_input(std::get<1>(*given.dynamic_dims)))
    options.dynamic_dims.push_back(own.value_or(DynamicDims()));
  if (options.dynamic_dims.empty())
    fail(ErrorKind::Value, "freeze: dynamic_dims needs an entry for each input, but has none");
  return options;
}

Frozen frozen(const FreezeOptions& options, const py::object& model, const py::object& example) {
  Graph graph = graph_of(model, example, options);
  const nn::Module* module = module_behind(model);
  const auto device = module != nullptr ? module->device() : std::nullopt;
  return {std::move(graph), device.value_or(Example(example).inputs[0].device())};
}

}  // namespace

Graph graph_of(const py::object& model, const py::object& example, const FreezeOptions& options) {
  if (PyCallable_Check(model.ptr()) == 0) refuse_argument("model", "a module or a function", model);
  const Example arguments(example);
  bool is_first_call = true;
  const auto forward = [&](Inputs given) {
    try {
      Value result = to_value(call_forward(model, arguments.with(given)));
      is_first_call = false;
      return result;
    } catch (const py::error_already_set& error) {
      // The example's own errors stay as they are. trace() explains those at other sizes.
      if (is_first_call || !error.matches(PyExc_Exception)) throw;
      fail(ErrorKind::Unsupported, std::string(py::str(error.value())));
    }
  };

  nn::Module* module = module_behind(model);
  const auto mode = module != nullptr ? hold_in_evaluation_mode(py::cast(module)) : nullptr;
  Graph graph = trace(forward, arguments.inputs, trace_options(options, model, arguments));
  if (mode != nullptr) mode->restore();
  graph.arguments = arguments.nesting();
  graph.notes = to_value(callbacks().notes_of(model));
  graph.classes = callbacks().class_names(model, options.classes).cast<std::vector<std::string>>();
  const py::object known = py::getattr(model, "preparation", py::none());
  graph.preparation = !options.preparation && py::isinstance<Preparation>(known)
                          ? known.cast<Preparation>()
                          : options.preparation;
  graph.check();
  return graph;
}

void bind_frozen(py::module_& module) {
  bind_preparation(module);
  py::class_<nn::EvaluationMode>(module, "_EvaluationMode")
      .def("restore", &nn::EvaluationMode::restore);
  module.def("_hold_in_evaluation_mode", hold_in_evaluation_mode, "module"_a,
             py::keep_alive<0, 1>());
  py::class_<Frozen> type(module, "FrozenModel",
                          "A forward pass that stands alone. Any number of threads may call it.");
  type.def("__call__", call,
           "Run the model. The result has the form that the forward pass returned.")
      .def(
          "to",
          [](Frozen& self, Device device) -> Frozen& {
            if (device != self.model.device()) self.model = FrozenModel(self.graph, device);
            return self;
          },
          "device"_a, py::return_value_policy::reference,
          "Move this model to a device, and return it.")
      .def_property_readonly(
          "device", [](const Frozen& self) { return self.model.device(); }, "Where it runs.")
      .def("save", save_frozen, "path"_a, "Write the graph and its weights, for `load_model`.")
      .def_property_readonly(
          "inputs", [](const Frozen& self) { return Ports(self.graph).inputs(); },
          "The shape and dtype of each input. None stands for a dynamic dimension.")
      .def_property_readonly(
          "outputs",
          [](const Frozen& self) { return Ports(self.graph).of_each(self.graph.returned()); },
          "The shape and dtype of each output. None stands for a size that varies.")
      .def_property_readonly(
          "state", [](const Frozen& self) { return self.graph.state; },
          "Which inputs a call updates in place.")
      .def_property_readonly("dynamic_dims", dynamic_dims_of,
                             "For each input, the names of its dynamic dimensions.")
      .def_property_readonly(
          "requirements", [](const Frozen& self) { return self.graph.requirements(); },
          "What their sizes must meet, such as 'time <= 64'.")
      .def_property_readonly(
          "classes",
          [](const Frozen& self) {
            return self.graph.classes.empty() ? std::nullopt : std::optional(self.graph.classes);
          },
          "The names of the classes, or None.")
      .def_property_readonly(
          "preparation", [](const Frozen& self) { return self.graph.preparation; },
          "How pictures become the input, or None.")
      .def_property_readonly(
          "task", [](const py::object& self) { return callbacks().task_of(self); },
          "The `Task` that the model was trained for, or None.")
      .def_property_readonly("_notes",
                             [](const Frozen& self) { return from_value(self.graph.notes); })
      .def_property_readonly(
          "_example_shapes",
          [](const Frozen& self) {
            std::vector<Dims> shapes;
            for (const auto& port : self.model.input_types(self.graph.examples[0]))
              shapes.push_back(port.shape);
            return shapes;
          })
      .def_property_readonly("_named_ports",
                             [](const Frozen& self) {
                               const Ports ports(self.graph, true);
                               return std::pair<py::object, py::object>(
                                   ports.inputs(), ports.of_each(self.graph.outputs));
                             })
      .def_property_readonly("_conditions", describe_conditions)
      .def_property_readonly("_nodes", describe_nodes)
      .def_property_readonly("_outputs", [](const Frozen& self) { return self.graph.outputs; })
      .def_property_readonly("_result",
                             [](const Frozen& self) { return from_value(self.graph.result); })
      .def_static("_ops",
                  [] {
                    py::dict ops;
                    for (const auto& [name, operands, attributes, remark, is_formula] : graph_ops())
                      ops[py::str(name)] = py::make_tuple(operands, attributes, remark, is_formula);
                    return ops;
                  })
      .def("__repr__", [](const py::object& self) {
        return py::str("FrozenModel(inputs={}, outputs={})")
            .format(self.attr("inputs"), self.attr("outputs"));
      });
  def_callback(type, "__reduce__", &Callbacks::reduce_frozen);

  def_freezing(
      module, "freeze", frozen, "model"_a, "example"_a,
      "Record a module in evaluation mode, or any function of tensors, as a `FrozenModel`.  "
      "`example` is a batch, or a tuple of arguments, which may nest.");
}

}  // namespace rushlight::python
