#include "bindings/io/files.h"
#include "bindings/support/argument_errors.h"
#include "bindings/support/record.h"
#include "bindings/support/values.h"

namespace rushlight::python {
namespace {

template <class T>
using List = py::typing::List<T>;
/// (shape, dtype), with None for the batch.
using Port = py::typing::Tuple<py::typing::Tuple<std::optional<Index>, py::ellipsis>, DType>;

/// A size that differs between the two is None.
Port port_from(const TensorType& type, const TensorType& wider) {
  py::tuple shape(type.shape.size());
  for (int axis = 0; axis < type.shape.size(); ++axis)
    shape[axis] = type.shape[axis] == wider.shape[axis] ? py::cast(type.shape[axis]) : py::none();
  return py::make_tuple(shape, type.dtype);
}

List<Port> ports_from(const std::function<std::vector<TensorType>(Index)>& types_at, Index batch) {
  const std::vector<TensorType> types = types_at(batch);
  const std::vector<TensorType> wider = types_at(batch + 1);
  py::list ports;
  for (std::size_t i = 0; i < types.size(); ++i) ports.append(port_from(types[i], wider[i]));
  return ports;
}

py::object call(const Frozen& self, const py::args& arguments) {
  std::vector<Tensor> inputs;
  inputs.reserve(arguments.size());
  for (const py::handle argument : arguments) inputs.push_back(to_tensor(argument, "each input"));
  const std::vector<Tensor> outputs = FrozenModel(self.model)(inputs);  // a copy outlives a to()
  return from_value(self.graph.result.map([&](const Value& leaf) {
    return leaf.is<Index>() ? Value(outputs[leaf.as<Index>()]) : leaf;
  }));
}

void save_frozen(const Frozen& self, const py::object& file) {
  write_to(file, [&](const Destination& destination) { save_graph(self.graph, destination); });
}

/// For ONNX export: (op, inputs, attributes, per_sample, port) for each node.
py::list describe_nodes(const Frozen& self) {
  const py::list ports =
      ports_from([&](Index batch) { return self.graph.types(batch); }, self.graph.batch);
  py::list nodes;
  for (const Graph::Node& node : self.graph.nodes)
    nodes.append(py::make_tuple(node.op, node.inputs, to_dict(node.attributes),
                                to_dict(node.per_sample), ports[nodes.size()]));
  return nodes;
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

std::vector<Tensor> inputs_of(const py::object& example) {
  const bool is_several = py::isinstance<py::tuple>(example) || py::isinstance<py::list>(example);
  std::vector<Tensor> inputs;
  for (const py::handle input : is_several ? example : py::object(py::make_tuple(example)))
    inputs.push_back(to_tensor(input, "each input of the example"));
  return inputs;
}

/// The model itself, or the owner of that method.
py::object owner_of(const py::object& model) { return py::getattr(model, "__self__", model); }

/// Null if that is no module.
nn::Module* module_behind(const py::object& model) {
  const py::object owner = owner_of(model);
  return py::isinstance<nn::Module>(owner) ? owner.cast<nn::Module*>() : nullptr;
}

Frozen frozen(const FreezeOptions& options, const py::object& model, const py::object& example) {
  Graph graph = graph_of(model, example, options);
  const nn::Module* module = module_behind(model);
  const auto device = module != nullptr ? module->device() : std::nullopt;
  return {std::move(graph), device.value_or(inputs_of(example)[0].device())};
}

}  // namespace

Graph graph_of(const py::object& model, const py::object& example, const FreezeOptions& options) {
  if (PyCallable_Check(model.ptr()) == 0) refuse_argument("model", "a module or a function", model);
  const std::vector<Tensor> inputs = inputs_of(example);
  bool is_first_call = true;
  const auto forward = [&](Inputs given) {
    try {
      Value result = to_value(
          call_python(model, py::tuple(py::cast(std::vector(given.begin(), given.end())))));
      is_first_call = false;
      return result;
    } catch (const py::error_already_set& error) {
      // The example's own errors stay as they are. The tracer explains those at its batch sizes.
      if (is_first_call || !error.matches(PyExc_Exception)) throw;
      fail(ErrorKind::Unsupported, std::string(py::str(error.value())));
    }
  };

  Graph graph;
  const auto record = [&] {
    graph = trace(forward, inputs,
                  {module_behind(model), options.dynamic_batch,
                   options.batch_dims.value_or(BatchDims::value_type())});
  };
  // Other threads may be evaluating the module meanwhile.
  call_python(callbacks().call_in_evaluation_mode,
              py::make_tuple(owner_of(model), py::cpp_function(record)));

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
  py::class_<Frozen> type(
      module, "FrozenModel",
      "A forward pass that stands alone. It takes any batch size, from any number of threads.");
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
          "inputs",
          [](const Frozen& self) {
            return ports_from([&](Index batch) { return self.model.input_types(batch); },
                              self.graph.batch);
          },
          "The shape and dtype of each input. None stands for the batch size.")
      .def_property_readonly(
          "outputs",
          [](const Frozen& self) {
            return ports_from([&](Index batch) { return self.model.output_types(batch); },
                              self.graph.batch);
          },
          "The shape and dtype of each output. None stands for a size that follows the batch.")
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
      .def("_shapes",
           [](const Frozen& self, Index batch) {
             std::pair<std::vector<Dims>, std::vector<Dims>> shapes;
             std::ranges::transform(self.model.input_types(batch), std::back_inserter(shapes.first),
                                    &TensorType::shape);
             std::ranges::transform(self.model.output_types(batch),
                                    std::back_inserter(shapes.second), &TensorType::shape);
             return shapes;
           })
      .def_property_readonly("_nodes", describe_nodes)
      .def_property_readonly("_outputs", [](const Frozen& self) { return self.graph.outputs; })
      .def_property_readonly("_result",
                             [](const Frozen& self) { return from_value(self.graph.result); })
      .def_static("_ops",
                  [] {
                    py::dict ops;
                    for (const auto& [name, operands, attributes, remark] : graph_ops())
                      ops[py::str(name)] = py::make_tuple(operands, attributes, remark);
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
      "`example` is a batch, or a tuple of inputs.");
}

}  // namespace rushlight::python
