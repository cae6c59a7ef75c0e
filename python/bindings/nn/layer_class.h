// What every bound layer has: Python subclasses, attributes that reach C++, and a record of its
// constructor's arguments, from which it is printed and pickled.
#pragma once

#include <functional>

#include "bindings/autograd/tensor_hooks.h"
#include "bindings/support/bindings.h"
#include "rushlight/nn/containers.h"
#include "rushlight/nn/multi_module.h"

namespace rushlight::python {

/// The parameters, buffers and modules among a Python object's attributes.
void append_reflected_members(py::handle self, std::vector<nn::Member>& members);

/// The optimizers and schedules among them.
Named<std::shared_ptr<Stateful>> reflected_attachments(py::handle self);

/// Whether Python replaced that method of the module, in a subclass or on the instance.
bool overrides(py::handle module, py::handle name);

/// Whether it replaced `forward` or `__call__`, or added a hook.
bool is_overridden(py::handle module);

/// callable(*arguments), or with nn::keywords() at their end, callable(*arguments, **keywords).
Value call_with_values(py::handle callable, const Value::List& arguments);

/// As in PyTorch, a layer's constructor calls a subclass's `reset_parameters`.
void run_own_reset(const Construction& made);

/// The class of every module made in Python. It lets C++ see what Python added or overrode.
template <class Layer>
class PythonLayer : public Layer, public py::trampoline_self_life_support {
 public:
  using Layer::Layer;

  Tensor forward(const Tensor& input) override {
    return is_overridden(self())
               ? to_tensor(call_python(self(), py::make_tuple(input)), "a layer's result")
               : Layer::forward(input);
  }

  Value forward_all(const Value::List& arguments) override {
    return is_overridden(self()) ? call_with_values(self(), arguments)
                                 : Layer::forward_all(arguments);
  }

  void train(bool trains) override {
    if (const py::str name("train"); overrides(self(), name)) {
      call_python(self().attr(name), py::make_tuple(trains));
    } else {
      Layer::train(trains);
    }
  }

  std::vector<nn::Member> members() const override {
    std::vector<nn::Member> members = Layer::members();
    append_reflected_members(self(), members);
    return members;
  }

  Named<std::shared_ptr<Stateful>> attachments() const override {
    return reflected_attachments(self());
  }

 protected:
  py::object self() const { return py::cast(static_cast<const Layer*>(this)); }

 private:
  const std::type_info& forward_owner() const override {
    return is_overridden(self()) ? typeid(PythonLayer) : typeid(Layer);
  }
};

/// Defines a property. All share one pair of signatures, which keeps the build short.
void def_attribute(py::handle type, const char* name, std::function<py::object(nn::Module&)> get,
                   std::function<void(nn::Module&, py::handle)> set);

/// `Made` is the class of the instances, which may add to what PythonLayer lets Python override.
template <class Layer, class Made = PythonLayer<Layer>>
class LayerClass {
 public:
  LayerClass(py::module_& module, const char* name, const char* doc,
             void (*set_up)(PyHeapTypeObject*) = enable_collection_of_layer)
      : type(module, name, py::custom_type_setup(set_up), doc) {
    type.attr("_settings") = py::dict();
    type.attr("_members") = py::list();
    // The others name their own parameters.
    if constexpr (!std::is_same_v<Layer, nn::Sequential> &&
                  !std::derived_from<Layer, nn::MultiModule>) {
      type.def(
          "forward", [](Layer& self, const Tensor& input) { return self.Layer::forward(input); },
          "input"_a, "Compute the layer's result. Call the layer itself rather than this.");
    }
    if constexpr (requires(Layer layer) { layer.reset_parameters(); }) {
      type.def(
          "reset_parameters", [](Layer& self) { self.reset_parameters(); },
          "Draw the initial values again.");
    }
  }

  /// `make` returns a new Made.
  template <class Make, class... Extra>
  LayerClass& init(Make make, const Extra&... extra) {
    type.def(py::init(make), extra..., AfterInit<run_own_reset>());
    return *this;
  }

  /// As init(), for a layer with weights: it also takes the keywords `device` and `dtype`.
  template <class... Arguments, class... Extra>
  LayerClass& init_placed(Made* (*make)(Arguments...), const Extra&... extra) {
    return init(
        [make](Arguments... arguments, std::optional<Device> device, std::optional<DType> dtype) {
          std::unique_ptr<Made> layer(make(arguments...));
          if (dtype) layer->to(*dtype);
          if (device) layer->to(*device);
          return layer.release();
        },
        extra..., "device"_a = py::none(), "dtype"_a = py::none());
  }

  /// With the arguments of one of Layer's own constructors.
  template <class... Arguments, class... Extra>
  LayerClass& init_with(const Extra&... extra) {
    type.def(py::init_alias<Arguments...>(), extra...);
    return *this;
  }

  /// An argument of the constructor that is also a field, reached through the members in `path`.
  template <class... Path>
  LayerClass& setting(const char* name, Path... path) {
    return computed_setting(
        name, [=](Layer& layer) { return (layer.*....*path); },
        [=](Layer& layer, py::handle value) {
          auto& field = (layer.*....*path);
          field = argument_as<std::remove_reference_t<decltype(field)>>(name, value);
        });
  }

  /// An argument of the constructor that is an attribute, but no field. Without `set` it is
  /// read-only.
  template <class Get, class Set = std::nullptr_t>
  LayerClass& computed_setting(const char* name, Get get, Set set = nullptr) {
    std::function<void(nn::Module&, py::handle)> setter;
    if constexpr (!std::is_null_pointer_v<Set>) {
      setter = [=](nn::Module& self, py::handle value) { set(dynamic_cast<Layer&>(self), value); };
    }
    def_attribute(
        type, name, [=](nn::Module& self) { return py::cast(get(dynamic_cast<Layer&>(self))); },
        setter);
    type.attr("_settings")[name] = name;
    return *this;
  }

  /// An argument of the constructor that says whether the layer has the tensor of that name.
  LayerClass& flag_for(const char* name, const char* tensor_name) {
    type.attr("_settings")[name] = text('?', tensor_name);
    return *this;
  }

  LayerClass& parameter(const char* name, Tensor Layer::* field) {
    return tensor(name, field, true);
  }
  LayerClass& buffer(const char* name, Tensor Layer::* field) { return tensor(name, field, false); }

  py::classh<Layer, Made, nn::Module> type;

 private:
  LayerClass& tensor(const char* name, Tensor Layer::* field, bool is_parameter) {
    def_attribute(
        type, name, [=](nn::Module& self) { return py::cast(dynamic_cast<Layer&>(self).*field); },
        [=](nn::Module& self, py::handle value) {
          if (is_parameter && !value.is_none() && !py::isinstance<ParameterImpl>(value))
            refuse_argument(name, "an nn.Parameter or None", value);
          dynamic_cast<Layer&>(self).*field = to_store(argument_as<MaybeTensor>(name, value));
        });
    type.attr("_members").attr("append")(name);
    return *this;
  }
};

}  // namespace rushlight::python
