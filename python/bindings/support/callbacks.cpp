#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

Callbacks registered;

void register_callbacks(const py::kwargs& functions) {
#define RUSHLIGHT_REGISTER(name) registered.name = py::object(functions[#name]).release();
  RUSHLIGHT_CALLBACKS(RUSHLIGHT_REGISTER)
#undef RUSHLIGHT_REGISTER
}

}  // namespace

const Callbacks& callbacks() { return registered; }

void def_callback(py::handle type, const char* method, py::handle Callbacks::* callback) {
  // Not named after the method: pybind11 would take a __setstate__ for a constructor.
  type.attr(method) = py::cpp_function(
      [callback](const py::object& self, const py::args& arguments) {
        return call_python(registered.*callback, py::make_tuple(self) + arguments);
      },
      py::is_method(type));
}

void bind_callbacks(py::module_& module) {
  module.def("_register_callbacks", register_callbacks, "Each by its name. All must be given.");
}

}  // namespace rushlight::python
