// Every use of what pybind11 does not document. Check each before raising its version in
// pyproject.toml, environment.yml and this folder's CMakeLists.txt.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace py = pybind11;

namespace rushlight::python {

// Conversions

/// As py::cast(), without the cost of an exception. T must not be a reference.
template <class T>
std::optional<T> try_cast(py::handle object, bool convert = true) {
  py::detail::make_caster<T> caster;
  if (!caster.load(object, convert)) return std::nullopt;
  return std::optional<T>(std::in_place, py::detail::cast_op<T>(caster));
}

/// How signatures spell a parameter of this type.
template <class T>
std::string annotation_of() {
  return py::detail::generate_type_signature<T>();
}

// Instances

inline bool is_constructed(py::handle self) {
  return py::detail::is_holder_constructed(self.ptr());
}

/// The pointer by which an instance owns its C++ object, or null until it has one.
template <class T>
const std::shared_ptr<T>* holder_of(PyObject* self) {
  auto* instance = reinterpret_cast<py::detail::instance*>(self);
  if (!instance->simple_layout || !instance->simple_holder_constructed) return nullptr;
  return &instance->get_value_and_holder().holder<std::shared_ptr<T>>();
}

/// If a method is called before the constructor, pybind11 hands it raw memory. It raises instead.
inline void refuse_unconstructed_instances(py::handle type) {
  auto* info = py::detail::get_type_info(reinterpret_cast<PyTypeObject*>(type.ptr()));
  if (info == nullptr) return;
  info->operator_new = [](std::size_t /*size*/) -> void* {
    throw py::attribute_error("this object is not set up yet: call super().__init__() first");
  };
}

/// For a tp_traverse that casts. pybind11 notes a class's bound bases until a weak reference to the
/// class dies. One that is made while the collector frees the class never calls back, and the next
/// class at that address would inherit the note. So this drops a note that was made meanwhile.
class TraversalScope {
 public:
  explicit TraversalScope(PyObject* self)
      : type_(Py_TYPE(self)), was_noted_(notes_.contains(type_)) {}
  TraversalScope(const TraversalScope&) = delete;
  TraversalScope& operator=(const TraversalScope&) = delete;
  ~TraversalScope() {
    if (!was_noted_) notes_.erase(type_);
  }

 private:
  using Notes = decltype(py::detail::internals::registered_types_py);

  Notes& notes_ = py::detail::get_internals().registered_types_py;
  PyTypeObject* type_;
  bool was_noted_;
};

inline int visit_attributes(PyObject* self, visitproc visit, void* arg) {
  return py::detail::pybind11_traverse(self, visit, arg);
}

/// As py::dynamic_attr, for a type's own set-up.
inline void enable_attributes(PyHeapTypeObject* type) {
  py::detail::enable_dynamic_attributes(type);
}

/// A constructor's call that has succeeded.
struct Construction {
  py::handle type;  ///< the bound class, which may be a base of the instance's
  py::handle self;
  py::handle first_argument;
};

/// An option of `def` for constructors: calls Then once the instance is complete.
template <void (*Then)(const Construction&)>
struct AfterInit {};

// Functions

/// A call's arguments, as Python's vectorcall protocol passes them.
struct Arguments {
  std::span<PyObject* const> positional;
  std::span<PyObject* const> keyword_values;
  py::handle keyword_names;  ///< a tuple, or null
};

/// A bound function, with all its overloads.
class Overloads {
 public:
  /// Nothing, unless pybind11 made this function or method.
  static std::optional<Overloads> behind(py::handle callable) {
    if (py::isinstance(callable, reinterpret_cast<PyObject*>(&PyStaticMethod_Type)))
      return behind(callable.attr("__func__"));
    PyObject* function = py::detail::get_function(callable).ptr();
    PyObject* record = PyCFunction_Check(function) ? PyCFunction_GET_SELF(function) : nullptr;
    return record != nullptr && py::detail::is_function_record_PyObject(record)
               ? std::optional(Overloads(record))
               : std::nullopt;
  }

  const void* identity() const { return record_; }
  bool is_operator() const { return first().is_operator; }

  /// Each as "(input: Tensor, dim: int = 0) -> Tensor".
  std::vector<std::string_view> signatures() const {
    std::vector<std::string_view> all;
    for (const auto* overload = &first(); overload != nullptr; overload = overload->next)
      all.emplace_back(overload->signature);
    return all;
  }

  /// Has Python call Around(overloads, arguments), which goes on with call(). Arguments that fit no
  /// overload then give NotImplemented, in place of an error that prints every one of them.
  template <PyObject* (*Around)(Overloads, const Arguments&)>
  void intercept() const {
    constexpr decltype(&Dispatch::dispatcher) kEntry = [](PyObject* record, PyObject* const* values,
                                                          std::size_t count, PyObject* names) {
      const std::size_t keywords = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
      return Around(Overloads(record), {{values, count}, {values + count, keywords}, names});
    };
    first().is_operator = true;
    first().def->ml_meth = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(kEntry));
  }

  /// A new reference, or null with Python's error set.
  PyObject* call(const Arguments& arguments) const {
    return Dispatch::dispatcher(record_, arguments.positional.data(), arguments.positional.size(),
                                arguments.keyword_names.ptr());
  }

 private:
  struct Dispatch : py::cpp_function {
    using cpp_function::dispatcher;
  };

  explicit Overloads(PyObject* record) : record_(record) {}
  py::detail::function_record& first() const {
    return *py::detail::function_record_ptr_from_PyObject(record_);
  }

  PyObject* record_;
};

/// Inside a `catch`, sets Python's error as if a bound function had thrown.
inline void raise_current_exception() { py::detail::try_translate_exceptions(); }

}  // namespace rushlight::python

template <void (*Then)(const rushlight::python::Construction&)>
struct pybind11::detail::process_attribute<rushlight::python::AfterInit<Then>>
    : process_attribute_default<rushlight::python::AfterInit<Then>> {
  static void postcall(function_call& call, handle result) {
    if (!result.is_none()) return;  // the arguments did not fit
    const value_and_holder& self = *reinterpret_cast<value_and_holder*>(call.args[0].ptr());
    if (!self.holder_constructed()) self.type->init_instance(self.inst, nullptr);
    Then({call.func.scope, call.init_self, call.args.size() > 1 ? call.args[1] : handle()});
  }
};
