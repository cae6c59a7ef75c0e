#include "bindings/graph/sizes.h"

#include "bindings/support/bindings.h"
#include "bindings/support/values.h"

namespace rushlight::python {
namespace {

void note_all(SizeWatch& watch, SizeUse use, py::handle formulas) {
  const auto number_of = [](const std::string& name) { return Index{std::stoll(name)}; };
  for (const py::handle formula : formulas)
    watch.note(use, SizeFormula::from_value(to_value(formula), number_of));
}

}  // namespace

py::object followed_size(SizeWatch& watch, const Tensor& tensor, int axis) {
  const Index size = tensor.shape()[axis];
  const std::optional<Index> variable = watch.variable_for(tensor, axis);
  return variable ? callbacks().followed_size(size, *variable) : py::cast(size);
}

py::object followed_shape(SizeWatch& watch, const Tensor& tensor) {
  py::list sizes;
  for (int axis = 0; axis < tensor.rank(); ++axis) sizes.append(followed_size(watch, tensor, axis));
  return callbacks().followed_shape(sizes);
}

PyObject* call_with_plain_sizes(SizeWatch& watch, Overloads overloads,
                                const Arguments& arguments) try {
  py::list given;
  for (const auto& part : {arguments.positional, arguments.keyword_values}) {
    for (PyObject* value : part) given.append(py::handle(value));
  }
  const auto [plain, formulas] =
      call_python(callbacks().plain_arguments, py::make_tuple(py::tuple(given)))
          .cast<std::pair<py::tuple, py::list>>();
  const std::span<PyObject* const> values(PySequence_Fast_ITEMS(plain.ptr()), plain.size());
  const std::size_t count = arguments.positional.size();
  const Index ops_before = watch.op_count();
  auto result = py::reinterpret_steal<py::object>(
      overloads.call({values.first(count), values.subspan(count), arguments.keyword_names}));
  if (!result) return nullptr;
  // Only an op's attributes can keep a formula.
  note_all(watch, watch.op_count() > ops_before ? SizeUse::Argument : SizeUse::Plain, formulas);
  return result.release().ptr();
} catch (const std::exception&) {
  raise_current_exception();
  return nullptr;
}

py::object call_forward(const py::object& model, const py::tuple& arguments) {
  SizeWatch* watch = SizeWatch::current();
  if (watch == nullptr) return call_python(model, arguments);
  const auto [result, conditions, plain] =
      call_python(callbacks().call_following_sizes, py::make_tuple(model) + arguments)
          .cast<std::tuple<py::object, py::list, py::list>>();
  note_all(*watch, SizeUse::Condition, conditions);
  note_all(*watch, SizeUse::Plain, plain);
  return result;
}

}  // namespace rushlight::python
