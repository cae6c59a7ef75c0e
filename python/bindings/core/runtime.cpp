// The process: errors, the GIL and threads.
#include "rushlight/runtime.h"

#include <array>
#include <chrono>
#include <thread>

#include "bindings/support/bindings.h"
#include "rushlight/profile.h"

namespace rushlight::python {
namespace {

/// Calls into CPython, which never throws. But while it shuts down, it ends any other thread that
/// asks for the GIL by unwinding that thread's stack. Such a thread is parked here instead.
template <class Call>
auto without_unwinding(const Call& call) {
  struct Guard {
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
    bool returned = false;
  } guard;
  auto result = call();
  guard.returned = true;
  return result;
}

void* release_gil() { return PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr; }

void restore_gil(void* state) {
  if (state == nullptr) return;
  without_unwinding([&] {
    PyEval_RestoreThread(static_cast<PyThreadState*>(state));
    return true;
  });
}

/// By ErrorKind. Where PyTorch and NumPy raise different classes, ours derives from both.
std::array<py::handle, 9> error_classes;

void raise(const Error& error) {
  // A message may quote a path, which need not be UTF-8.
  const auto message = py::reinterpret_steal<py::str>(PyUnicode_DecodeFSDefault(error.what()));
  const py::handle type = error_classes[static_cast<int>(error.kind())];
  if (!error.cause()) return py::set_error(type, message);
  // Given a number, OSError chooses a subclass such as FileNotFoundError.
  const py::object subclass = py::type::of(type(error.cause().value(), ""));
  const py::object raised = subclass(message);
  raised.attr("errno") = error.cause().value();
  py::set_error(subclass, raised);
}

void bind_errors(py::module_& module) {
  const auto define = [&](const char* name, py::handle base, const char* doc) {
    const py::tuple bases = py::make_tuple(base, py::handle(PyExc_RuntimeError));
    const py::handle type = PyErr_NewExceptionWithDoc(text("rushlight._core.", name).c_str(), doc,
                                                      bases.ptr(), nullptr);
    module.attr(name) = type;
    return type;
  };
  error_classes = {
      define("ShapeError", PyExc_ValueError, "Sizes that do not fit together."),
      define("DTypeError", PyExc_TypeError, "A value of the wrong type or dtype."),
      define("RangeError", PyExc_IndexError, "An index, a dim or a label out of range."),
      define("ArgumentError", PyExc_ValueError, "An argument whose value makes no sense."),
      PyExc_RuntimeError,
      PyExc_NotImplementedError,
      PyExc_OSError,
      define("FormatError", PyExc_ValueError,
             "A file that is damaged, foreign or beyond the limits."),
      PyExc_MemoryError,
  };
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      raise(error);
    }
  });
}

}  // namespace

py::object call_python(py::handle callable, const py::tuple& arguments, py::handle keywords) {
  PyObject* result = without_unwinding(
      [&] { return PyObject_Call(callable.ptr(), arguments.ptr(), keywords.ptr()); });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

py::list fixed_list(const py::object& items) { return callbacks().fixed_list(items); }

std::shared_ptr<void> hold(py::object object) {
  return {object.release().ptr(), [](PyObject* held) {
            const py::gil_scoped_acquire gil;
            Py_DECREF(held);
          }};
}

void bind_runtime(py::module_& module) {
  // The GIL is released inside long kernels only, so it guards every tensor's history and shape.
  set_long_work_hooks({release_gil, restore_gil});
  bind_errors(module);
  bind_callbacks(module);
  bind_devices(module);

  module.def("set_num_threads", set_num_threads, "count"_a,
             "Set how many threads the kernels use. Results do not depend on it.");
  module.def("get_num_threads", get_num_threads,
             "By default RUSHLIGHT_NUM_THREADS, or else the CPUs that affinity and container quota "
             "allow.");
  module.def("instruction_set", instruction_set,
             "The instruction set in use. RUSHLIGHT_ISA can name a lower one.");
  module.def("instruction_sets", instruction_sets,
             "The instruction sets that this machine can run, best last.");
  module.def("eigen_version", eigen_version,
             "The version of Eigen that the kernels were built with.");

  py::class_<Profile>(module, "_Profile")
      .def(py::init())
      .def("start", &Profile::start)
      .def("stop", &Profile::stop)
      .def("rows", [](const Profile& self) {
        py::list rows;
        for (const auto& [op, layer, phase, calls, seconds] : self.rows())
          rows.append(py::make_tuple(op, layer, phase, calls, seconds));
        return rows;
      });

  module.def(
      "set_workspace_limit", set_workspace_limit, "bytes"_a,
      "Cap the scratch memory of each op on the CPU, over all its threads. None lifts the cap.");
}

}  // namespace rushlight::python
