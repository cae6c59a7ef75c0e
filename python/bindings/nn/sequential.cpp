// The part of Sequential that lives in C++. rushlight.nn.Sequential adds a list's methods to it.
#include <pybind11/numpy.h>

#include "bindings/nn/layer_class.h"

namespace rushlight::python {
namespace {

using nn::Module;

/// Owns one reference to a layer's Python object, where the garbage collector can be shown it.
struct LayerReference {
  void operator()(Module* /*layer*/) { object.reset(); }
  std::shared_ptr<void> object;
};

void set_layers(nn::Sequential& self, const Named<py::object>& entries) {
  Named<std::shared_ptr<Module>> layers;
  for (const auto& [name, layer] : entries) {
    layers.emplace_back(
        name, std::shared_ptr<Module>(&layer.cast<Module&>(), LayerReference{hold(layer)}));
  }
  self.set_layers(layers);
}

/// Lets the collector see the layers, since one may refer back to the model that holds it.
void enable_collection(PyHeapTypeObject* heap_type) {
  enable_attributes(heap_type);
  heap_type->ht_type.tp_traverse = [](PyObject* self, visitproc visit, void* arg) {
    const TraversalScope scope(self);
    if (const py::handle object(self); is_constructed(object)) {
      for (const auto& [name, layer] : object.cast<nn::Sequential&>().layers()) {
        const auto* reference = std::get_deleter<LayerReference>(layer);
        if (reference != nullptr && layer.use_count() == 1) Py_VISIT(reference->object.get());
      }
    }
    return visit_attributes(self, visit, arg);
  };
}

/// As Sequential::forward(), but Python's layers may pass any object on.
py::object run_layers(nn::Sequential& self, py::object value) {
  // A first layer without weights could not tell that the array should keep its precision.
  if (py::isinstance<py::array_t<double>>(value) && self.dtype() == DType::Float64)
    value = py::cast(to_tensor(value, "input"));
  for (std::size_t next = 0; next < self.layers().size();) {
    const std::shared_ptr<Module> layer = self.layers()[next].second;
    const py::object object = py::cast(layer);
    if (py::isinstance<TensorImpl>(value) && layer->is_tensor_to_tensor() &&
        !is_overridden(object) && dynamic_cast<nn::Sequential*>(layer.get()) == nullptr) {
      value = py::cast(self.advance(value.cast<Tensor>(), next));
    } else {
      value = call_python(object, py::make_tuple(value));
      ++next;
    }
  }
  return value;
}

}  // namespace

void bind_sequential(py::module_& module) {
  using nn::Sequential;
  LayerClass<Sequential> sequential(module, "Sequential", "Layers that run in order.",
                                    enable_collection);
  sequential.init_with<>().type.def_property("_entries", &Sequential::layers, set_layers);
  sequential.type.attr("_members").attr("append")("_entries");
  sequential.type.def("forward", run_layers, "input"_a,
                      "Run the layers. Call the module itself rather than this.");
}

}  // namespace rushlight::python
