// Module, and the bridge between its C++ members and its Python attributes.
#include <pybind11/typing.h>

#include "bindings/io/files.h"
#include "bindings/nn/layer_class.h"
#include "bindings/support/values.h"
#include "rushlight/hooks.h"

namespace rushlight::python {
namespace {

using nn::Module;
using ModuleClass = py::classh<Module, PythonLayer<Module>>;

template <class T>
using Iterator = py::typing::Iterator<T>;

template <class T>
Iterator<py::typing::Tuple<std::string, T>> iterate_named(Named<T> entries,
                                                          const std::string& prefix) {
  for (auto& [name, value] : entries)
    name = text(prefix, prefix.empty() || name.empty() ? "" : ".", name);
  return py::iter(py::cast(entries));
}

template <class T>
Iterator<T> iterate_values(const Named<T>& entries) {
  py::list values;
  for (const auto& [name, value] : entries) values.append(value);
  return py::iter(values);
}

Named<std::shared_ptr<Module>> with_descendants(const std::shared_ptr<Module>& module) {
  Named<std::shared_ptr<Module>> modules = module->named_descendants();
  modules.emplace(modules.begin(), "", module);
  return modules;
}

void bind_iterators(ModuleClass& type) {
  type.def(
          "parameters",
          [](const Module& self, bool recurse) {
            return iterate_values(self.named_parameters(recurse));
          },
          "recurse"_a = true, "Every parameter, once each.")
      .def(
          "named_parameters",
          [](const Module& self, const std::string& prefix, bool recurse) {
            return iterate_named(self.named_parameters(recurse), prefix);
          },
          "prefix"_a = "", "recurse"_a = true, "Every parameter, with its path.")
      .def(
          "buffers",
          [](const Module& self, bool recurse) {
            return iterate_values(self.named_buffers(recurse));
          },
          "recurse"_a = true, "Every buffer, once each.")
      .def(
          "named_buffers",
          [](const Module& self, const std::string& prefix, bool recurse) {
            return iterate_named(self.named_buffers(recurse), prefix);
          },
          "prefix"_a = "", "recurse"_a = true, "Every buffer, with its path.")
      .def(
          "children", [](const Module& self) { return iterate_values(self.named_children()); },
          "The modules directly below this one.")
      .def(
          "named_children",
          [](const Module& self) { return iterate_named(self.named_children(), ""); },
          "The modules directly below this one, with their names.")
      .def(
          "modules",
          [](const std::shared_ptr<Module>& self) {
            return iterate_values(with_descendants(self));
          },
          "This module and all below it.")
      .def(
          "named_modules",
          [](const std::shared_ptr<Module>& self, const std::string& prefix) {
            return iterate_named(with_descendants(self), prefix);
          },
          py::kw_only(), "prefix"_a = "", "This module and all below it, with their paths.");
}

/// An entry that the module does not have may hold anything.
nn::SkippedKeys load_members(const Module& self, const py::dict& state, bool strict) {
  const Named<Tensor> own = self.state_dict();
  Named<Tensor> given;
  for (const auto& [key, value] : state) {
    const auto& [name, tensor] = given.emplace_back(py::str(key), as_operand(value));
    if (!tensor.defined() && std::ranges::count(own, name, &Named<Tensor>::value_type::first) > 0)
      fail(ErrorKind::DType, "load_state_dict: '", name, "' must be a tensor, but got ",
           type_in_words(value));
  }
  return self.load_state_dict(given, strict);
}

void bind_state(py::module_& module, ModuleClass& type) {
  py::class_<nn::SkippedKeys>(module, "SkippedKeys", "The names that a load passed over.")
      .def_readwrite("missing_keys", &nn::SkippedKeys::missing_keys, "In the model, but not given.")
      .def_readwrite("unexpected_keys", &nn::SkippedKeys::unexpected_keys,
                     "Given, but not in the model.")
      .def("__repr__",
           [](const nn::SkippedKeys& self) {
             return py::str("SkippedKeys(missing_keys={}, unexpected_keys={})")
                 .format(self.missing_keys, self.unexpected_keys);
           })
      .def("__iter__", [](const nn::SkippedKeys& self) {
        return py::iter(py::make_tuple(self.missing_keys, self.unexpected_keys));
      });
  type.def(
          "state_dict",
          [](const Module& self, const std::optional<py::dict>& destination,
             const std::string& prefix, bool keep_vars) -> py::typing::Dict<std::string, Tensor> {
            require_default("state_dict", "keep_vars", !keep_vars, "False");
            return call_python(callbacks().state_dict,
                               py::make_tuple(&self, destination.value_or(py::dict()), prefix));
          },
          "destination"_a = py::none(), "prefix"_a = "", "keep_vars"_a = false,
          "Parameters and buffers by path. They share the model's memory.")
      .def(
          "load_state_dict",
          [](const Module& self, const py::object& state, bool strict) {
            if (!py::hasattr(state, "keys")) refuse_argument("state_dict", "a dict", state);
            return call_python(callbacks().load_state_dict, py::make_tuple(&self, state, strict))
                .cast<nn::SkippedKeys>();
          },
          "state_dict"_a, "strict"_a = true, "Copy values in. If it fails, nothing has changed.")
      .def("_members_state",
           [](const Module& self) -> py::typing::Dict<std::string, Tensor> {
             return py::dict(py::cast(self.state_dict()));
           })
      .def("_load_members", load_members, "state"_a, "strict"_a)
      .def(
          "_overrides",
          [](const Module& self, const py::str& name) { return overrides(py::cast(&self), name); },
          "name"_a)
      .def("load", load_module, "path"_a, "strict"_a = true,
           "Read what `save` wrote, or plain safetensors. If it fails, nothing has changed.");
  def_freezing(type, "save", save_module, "path"_a, "example"_a = py::none(),
               "Write the weights, and the state of any optimizer or schedule among the "
               "attributes. With an example input, add the graph that `load_model` runs.");
}

/// A parameter stays a parameter and a buffer a tensor, or the model would lose it in silence.
void set_attribute(const py::object& self, const py::str& name, py::object value) {
  const py::dict attributes = self.attr("__dict__");
  if (attributes.contains(name) && !value.is_none()) {
    if (py::isinstance<ParameterImpl>(attributes[name])) {
      if (!py::isinstance<ParameterImpl>(value))
        refuse_argument(text(std::string(name), " is a parameter, so it"),
                        "an nn.Parameter or None", value);
    } else if (py::isinstance<TensorImpl>(attributes[name]) && !py::isinstance<Module>(value) &&
               callbacks().is_buffer(self, name).cast<bool>()) {
      value = py::cast(to_store(to_tensor(value, text(std::string(name), " is a buffer, so it"))));
    }
  }
  if (PyObject_GenericSetAttr(self.ptr(), name.ptr(), value.ptr()) != 0)
    throw py::error_already_set();
}

void bind_changes(ModuleClass& type) {
  type.def(
          "apply",
          [](const py::object& self, const py::function& function) {
            callbacks().apply(self, function);
            return self;
          },
          "fn"_a, "Call `fn` on every module, children before their parents.")
      .def(
          "requires_grad_",
          [](const std::shared_ptr<Module>& self, bool wanted) {
            for (const Tensor& parameter : self->parameters()) parameter.set_requires_grad(wanted);
            return self;
          },
          "requires_grad"_a = true, "Freeze all parameters, or thaw them.")
      .def(
          "to",
          [](const py::object& self, const py::args& arguments, const py::kwargs& keywords) {
            const Conversion wanted = conversion_from(arguments, keywords);
            if (wanted.dtype) self.cast<const Module&>().to(*wanted.dtype);
            if (wanted.device) self.cast<const Module&>().to(*wanted.device);
            return self;
          },
          "Move the parameters and buffers to a device, or convert those of floats to a dtype.")
      .def("cpu", [](const py::object& self) { return self.attr("to")("cpu"); }, "`to('cpu')`");
  const std::pair<const char*, DType> conversions[] = {{"float", DType::Float32},
                                                       {"double", DType::Float64},
                                                       {"half", DType::Float16},
                                                       {"bfloat16", DType::BFloat16}};
  for (const auto& [name, dtype] : conversions) {
    type.def(
        name, [wanted = dtype](const py::object& self) { return self.attr("to")(wanted); },
        text("`to(rushlight.", dtype, ")`").c_str());
  }
  const auto def_setter = [&](const char* name, bool takes_parameters) {
    type.def(
        name,
        [=](const py::object& self, const py::str& attribute, const py::object& value) {
          if (!value.is_none() && !(takes_parameters ? py::isinstance<ParameterImpl>(value)
                                                     : py::isinstance<Module>(value))) {
            fail(ErrorKind::DType, name, ": cannot register ", type_in_words(value),
                 "; value must be ", takes_parameters ? "an nn.Parameter" : "a module", " or None");
          }
          py::setattr(self, attribute, value);
        },
        "name"_a, "value"_a, "Set the attribute of that name.");
  };
  def_setter("add_module", false);
  def_setter("register_module", false);
  def_setter("register_parameter", true);
  type.def("__setattr__", set_attribute);
  def_callback(type, "__reduce__", &Callbacks::reduce_module);
  def_callback(type, "__getstate__", &Callbacks::module_state);
  def_callback(type, "__setstate__", &Callbacks::restore_attributes);
}

/// What calls the module with its hooks, or null. rushlight.nn._hooks keeps it.
py::object hooks_of(py::handle module) {
  static const py::handle name = PyUnicode_InternFromString("_call_with_hooks");
  const auto attributes =
      py::reinterpret_steal<py::object>(PyObject_GenericGetDict(module.ptr(), nullptr));
  if (!attributes) throw py::error_already_set();
  return py::reinterpret_borrow<py::object>(PyDict_GetItem(attributes.ptr(), name.ptr()));
}

template <class... Options>
RemovableHandle add_hook(const py::object& self, const char* kind, const py::function& hook,
                         Options... options) {
  return callbacks().register_hook(self, kind, hook, options...).template cast<RemovableHandle>();
}

void bind_module_hooks(ModuleClass& type) {
  type.def(
          "register_forward_pre_hook",
          [](const py::object& self, const py::function& hook, bool prepend, bool with_kwargs) {
            return add_hook(self, "pre", hook, prepend, with_kwargs);
          },
          "hook"_a, py::kw_only(), "prepend"_a = false, "with_kwargs"_a = false,
          "Call hook(module, args) before each `forward`. It may return other arguments.")
      .def(
          "register_forward_hook",
          [](const py::object& self, const py::function& hook, bool prepend, bool with_kwargs,
             bool always_call) {
            return add_hook(self, "forward", hook, prepend, with_kwargs, always_call);
          },
          "hook"_a, py::kw_only(), "prepend"_a = false, "with_kwargs"_a = false,
          "always_call"_a = false,
          "Call hook(module, args, output) after each `forward`. It may return another output.")
      .def(
          "register_full_backward_hook",
          [](const py::object& self, const py::function& hook, bool prepend) {
            return add_hook(self, "backward", hook, prepend);
          },
          "hook"_a, "prepend"_a = false,
          "Call hook(module, grad_input, grad_output) in each backward pass. It may return another "
          "`grad_input`.");
}

/// Whether the running constructor got a tensor: an embedding's `_weight`.
bool was_given_weight() {
  const Arguments* arguments = running_arguments();
  if (arguments == nullptr) return false;
  const auto is_tensor = [](py::handle value) { return as_operand(value).defined(); };
  return std::ranges::any_of(arguments->positional, is_tensor) ||
         std::ranges::any_of(arguments->keyword_values, is_tensor);
}

}  // namespace

bool overrides(py::handle module, py::handle name) {
  // A replacement may be compiled too, as in `layer.forward = rl.relu` or `= other.forward`.
  const py::object method = module.attr(name);
  if (!PyMethod_Check(method.ptr()) || PyMethod_GET_SELF(method.ptr()) != module.ptr()) return true;
  PyObject* function = PyMethod_GET_FUNCTION(method.ptr());
  return !PyCFunction_Check(function) ||
         PyUnicode_CompareWithASCIIString(
             name.ptr(), reinterpret_cast<PyCFunctionObject*>(function)->m_ml->ml_name) != 0;
}

bool is_overridden(py::handle module) {
  // Interned and never freed, since this runs for every layer of every pass.
  static const py::handle forward = PyUnicode_InternFromString("forward");
  static const py::handle call = PyUnicode_InternFromString("__call__");
  return overrides(module, forward) || overrides(module, call) || hooks_of(module);
}

Value call_with_values(py::handle callable, const Value::List& arguments) {
  py::list positional;
  py::object keywords;
  for (const Value& argument : arguments) {
    if (nn::is_keywords(argument)) {
      keywords = from_value(argument.as<Value::Dict>());
    } else {
      positional.append(from_value(argument));
    }
  }
  return to_value(call_python(callable, py::tuple(positional), keywords));
}

void run_own_reset(const Construction& made) {
  const py::str name("reset_parameters");
  if (!was_given_weight() && py::hasattr(made.type, name) &&
      !made.self.attr("__dict__").contains("_being_restored") && overrides(made.self, name))
    call_python(made.self.attr(name), py::tuple());
}

void append_reflected_members(py::handle self, std::vector<nn::Member>& members) {
  if (py::len(self.attr("__dict__")) == 0) return;
  for (const py::handle entry : call_python(callbacks().members_of, py::make_tuple(self))) {
    auto [name, value, persistent, incidental] =
        entry.cast<std::tuple<std::string, py::object, bool, bool>>();
    if (py::isinstance<Module>(value)) {
      members.push_back({std::move(name),
                         nn::MemberKind::Child,
                         {},
                         value.cast<std::shared_ptr<Module>>(),
                         incidental});
      continue;
    }
    Tensor tensor = to_tensor(value, name);
    const auto buffer_kind = persistent ? nn::MemberKind::Buffer : nn::MemberKind::TransientBuffer;
    const auto kind = tensor.is_parameter() ? nn::MemberKind::Parameter : buffer_kind;
    members.push_back({std::move(name), kind, std::move(tensor), nullptr, incidental});
  }
}

void def_attribute(py::handle type, const char* name, std::function<py::object(Module&)> get,
                   std::function<void(Module&, py::handle)> set) {
  const py::object setter =
      set ? py::cpp_function(std::move(set), py::is_method(type)) : py::object(py::none());
  type.attr(name) =
      py::module_::import("builtins")
          .attr("property")(py::cpp_function(std::move(get), py::is_method(type)), setter);
}

void bind_module(py::module_& module) {
  ModuleClass type(
      module, "Module", py::custom_type_setup(enable_attributes),
      "A layer or a model. Subclasses define `forward`, and keep layers and parameters as "
      "attributes, alone or in lists and dicts.");
  type.attr("_settings") = py::dict();
  type.attr("_members") = py::list();
  type.def(py::init_alias<>())
      .def("__call__",
           [](const py::object& self, const py::args& arguments, const py::kwargs& keywords) {
             const nn::Running running(self.cast<const Module&>());
             if (const py::object hooks = hooks_of(self))
               return call_python(hooks, py::make_tuple(self) + arguments, keywords);
             return call_python(self.attr("forward"), arguments, keywords);
           })
      .def(
          "forward",
          [](const py::object& self, const py::args& /*arguments*/,
             const py::kwargs& /*keywords*/) -> py::object {
            fail(ErrorKind::Unsupported, Py_TYPE(self.ptr())->tp_name,
                 " does not define forward()");
          },
          "Compute the module's result. Call the module itself rather than this.")
      .def(
          "_call_as_child",
          [](Module& self, const py::args& arguments) {
            return from_value(self.call(to_value(arguments).as<Value::List>()));
          },
          "Call this module as a C++ module that holds it does.")
      .def_readwrite("training", &Module::training,
                     "Whether layers such as batch norm act as in training.")
      .def(
          "train",
          [](const std::shared_ptr<Module>& self, bool mode) {
            self->Module::train(mode);
            return self;
          },
          "mode"_a = true, "Set `training` here and in every module below.")
      .def(
          "eval", [](const py::object& self) { return self.attr("train")(false); },
          "`train(False)`")
      .def("zero_grad", &Module::zero_grad, "set_to_none"_a = true,
           "Drop the gradients of all parameters.")
      .def(
          "register_buffer",
          [](const py::object& self, const std::string& name, const MaybeTensor& tensor,
             bool persistent) {
            callbacks().register_buffer(self, name, to_store(tensor), persistent);
          },
          "name"_a, "tensor"_a, "persistent"_a = true,
          "Add a tensor that is saved with the model but not trained.")
      .def(
          "extra_repr",
          [](const py::object& self) -> py::str { return callbacks().describe_settings(self); },
          "The text between the parentheses when the module is printed.")
      .def("__repr__",
           [](const py::object& self) -> py::str { return callbacks().describe(self); });
  bind_iterators(type);
  bind_state(module, type);
  bind_changes(type);
  bind_module_hooks(type);
}

}  // namespace rushlight::python
