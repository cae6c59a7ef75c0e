#include "bindings/support/record.h"

#include <pybind11/numpy.h>

namespace rushlight::python {
namespace {

std::vector<Tensor> parameters_from(py::handle value) {
  if (py::isinstance<TensorImpl>(value)) return {value.cast<Tensor>()};
  if (py::isinstance<py::set>(value) || !py::isinstance<py::iterable>(value))
    refuse_argument("params", "tensors in an order", value);
  std::vector<Tensor> parameters;
  for (const py::handle item : value) {
    // named_parameters() gives pairs.
    const py::object parameter = py::isinstance<py::tuple>(item)
                                     ? item[py::int_(-1)]
                                     : py::reinterpret_borrow<py::object>(item);
    if (!py::isinstance<TensorImpl>(parameter))
      refuse_argument("each entry of params", "a tensor", parameter);
    parameters.push_back(parameter.cast<Tensor>());
  }
  return parameters;
}

struct FieldToPython {
  py::object operator()(const Foreign& held) const {
    return py::reinterpret_borrow<py::object>(static_cast<PyObject*>(held.object.get()));
  }
  py::object operator()(const std::vector<Tensor>& tensors) const {
    return fixed_list(py::cast(tensors));
  }
  py::object operator()(const auto& value) const { return py::cast(value); }
};

py::object entry_of(const Record& record, std::string_view name) {
  const Field* field = record.find(name);
  if (field == nullptr) throw py::key_error(std::string(name));
  return name == "betas" ? py::tuple(to_python(*field)) : to_python(*field);
}

}  // namespace

py::object to_python(const Field& field) { return std::visit(FieldToPython(), field); }

Field to_field(std::string_view name, py::handle value) {
  if (name == "params") return parameters_from(value);
  if (name == "betas" || name == "base_lrs" || name == "_last_lr" || name == "_schedule_phases") {
    std::vector<double> numbers;
    for (const py::handle item : value) {
      // PyTorch writes each phase as a dict.
      numbers.push_back(py::float_(py::isinstance<py::dict>(item)
                                       ? item["end_step"]
                                       : py::reinterpret_borrow<py::object>(item)));
    }
    return numbers;
  }
  if (value.is_none()) return {};
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<TensorImpl>(value)) return value.cast<Tensor>();
  const auto number = py::isinstance<py::array>(value) ? std::nullopt : as_scalar(value);
  if (!number) return Foreign{hold(py::reinterpret_borrow<py::object>(value))};
  if (number->is_real()) return number->real();
  return number->dtype() == DType::Bool ? Field(number->integer() != 0) : Field(number->integer());
}

py::dict to_dict(const Record& record) {
  py::dict result;
  for (const auto& [name, field] : record.entries()) result[py::str(name)] = entry_of(record, name);
  return result;
}

Record to_record(py::handle mapping) {
  Record record;
  for (const auto& [key, value] : py::dict(py::reinterpret_borrow<py::object>(mapping))) {
    const std::string name = py::str(key);
    record.set(name, to_field(name, value));
  }
  return record;
}

void bind_record(py::module_& module) {
  py::classh<Record> type(
      module, "Record",
      "A dict whose entries C++ reads: a parameter group, or a parameter's state.");
  type.def("__getitem__", entry_of)
      .def("__setitem__", [](Record& self, std::string_view name,
                             py::handle value) { self.set(name, to_field(name, value)); })
      .def("__delitem__",
           [](Record& self, std::string_view name) {
             entry_of(self, name);
             self.erase(name);
           })
      .def("__len__", [](const Record& self) { return self.entries().size(); })
      .def("__iter__", [](const Record& self) { return py::iter(to_dict(self)); })
      .def("__repr__", [](const Record& self) { return py::repr(to_dict(self)); })
      .def("__reduce__", [](const Record& self) {
        return py::make_tuple(py::type::of(py::dict()), py::make_tuple(to_dict(self)));
      });

  // The rest of a dict's methods follow from those.
  const py::object mapping = py::module_::import("collections.abc").attr("MutableMapping");
  for (const char* method :
       {"__contains__", "__eq__", "clear", "get", "items", "keys", "pop", "popitem", "setdefault",
        "update", "values", "_MutableMapping__marker"}) {
    type.attr(method) = mapping.attr(method);
  }
  mapping.attr("register")(type);
}

}  // namespace rushlight::python
