// Python objects as Values. rushlight._io.values knows the types that stand behind a label.
#include "bindings/support/values.h"

namespace rushlight::python {
namespace {

class Converter {
 public:
  Value convert(py::handle object) {
    if (object.is_none()) return {};
    if (py::isinstance<TensorImpl>(object)) return object.cast<Tensor>();
    if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
    if (PyFloat_Check(object.ptr())) return object.cast<double>();
    if (PyLong_Check(object.ptr())) {
      if (const auto small = try_cast<Index>(object)) return *small;
    }
    if (PyUnicode_Check(object.ptr())) {
      if (auto utf8 = try_cast<std::string>(object)) return *std::move(utf8);
    }
    if (PyList_Check(object.ptr())) {
      Value::List items;
      for (const py::handle item : object)
        items.push_back(convert_at(py::int_(items.size()), item));
      return items;
    }
    if (PyDict_Check(object.ptr())) {
      Value::Dict entries;
      for (const py::handle item : py::list(object.attr("items")())) {
        const auto [key, value] = item.cast<std::pair<py::object, py::object>>();
        entries.push_back({convert_at(key, key), convert_at(key, value)});
      }
      return entries;
    }
    const auto [label, plain] =
        callbacks().encode_value(object, path_).cast<std::pair<std::string, py::object>>();
    Value value = convert(plain);
    if (!label.empty()) value.label = label;
    return value;
  }

 private:
  Value convert_at(py::handle key, py::handle object) {
    if (std::cmp_greater(path_.size(), kDeepestNesting))
      fail(ErrorKind::Value, "values are nested more than ", kDeepestNesting,
           " deep, or hold themselves");
    path_.push_back(key);
    Value value = convert(object);
    path_.pop_back();
    return value;
  }

  std::vector<py::handle> path_;
};

struct ToPython {
  py::object operator()(const Value::List& items) const {
    py::list list;
    for (const Value& item : items) list.append(from_value(item));
    return list;
  }
  py::object operator()(const Value::Dict& entries) const {
    py::dict dict;
    for (const auto& [key, value] : entries) {
      const py::object name = from_value(key);
      if (PyObject_Hash(name.ptr()) == -1) {
        PyErr_Clear();
        fail(ErrorKind::Format, "the file is damaged: a dict has a ", Py_TYPE(name.ptr())->tp_name,
             " for a key");
      }
      dict[name] = from_value(value);
    }
    return dict;
  }
  py::object operator()(const auto& plain) const { return py::cast(plain); }
};

}  // namespace

Value to_value(py::handle object) { return Converter().convert(object); }

py::object from_value(const Value& value) {
  py::object plain = std::visit(ToPython(), value.contents);
  if (value.label.empty()) return plain;
  if (value.label == "tuple" && value.is<Value::List>()) return py::tuple(plain);  // the usual one
  return callbacks().decode_value(value.label, plain);
}

}  // namespace rushlight::python
