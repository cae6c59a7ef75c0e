#include "bindings/graph/arguments.h"

#include "bindings/support/values.h"

namespace rushlight::python {
namespace {

bool is_sequence(py::handle object) {
  return py::isinstance<py::tuple>(object) || py::isinstance<py::list>(object);
}

/// Appends the leaves of `object`, if it is nested as the pattern is.
bool collect(const Value& pattern, py::handle object, std::vector<py::object>& leaves) {
  if (pattern.is<std::monostate>()) return object.is_none();
  if (pattern.is<Index>()) {
    leaves.push_back(py::reinterpret_borrow<py::object>(object));
    return true;
  }
  if (pattern.is<Value::List>()) {
    const auto& items = pattern.as<Value::List>();
    if (!is_sequence(object) || py::len(object) != items.size()) return false;
    const auto given = py::reinterpret_borrow<py::sequence>(object);
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!collect(items[i], py::object(given[i]), leaves)) return false;
    }
    return true;
  }
  const auto& entries = pattern.as<Value::Dict>();
  const py::object given = py::hasattr(object, "_asdict")
                               ? object.attr("_asdict")()
                               : py::reinterpret_borrow<py::object>(object);
  return py::isinstance<py::dict>(given) && py::len(given) == entries.size() &&
         std::ranges::all_of(entries, [&](const Value::Entry& entry) {
           const py::object key = from_value(entry.key);
           return given.contains(key) && collect(entry.value, py::object(given[key]), leaves);
         });
}

}  // namespace

Example::Example(const py::object& given) {
  for (const py::handle argument : is_sequence(given) ? given : py::object(py::make_tuple(given)))
    arguments_.push_back(numbered(argument, 0));
}

Value Example::numbered(py::handle object, Index depth) {
  if (depth > kDeepestNesting / 2)
    fail(ErrorKind::Value, "freeze: the example is nested too deep, or holds itself");
  if (object.is_none()) return {};
  Value value;
  if (const bool is_named = py::isinstance<py::tuple>(object) && py::hasattr(object, "_asdict");
      is_named || py::isinstance<py::dict>(object)) {
    Value::Dict entries;
    for (const auto& [key, item] :
         is_named ? py::dict(object.attr("_asdict")()) : py::reinterpret_borrow<py::dict>(object))
      entries.push_back({to_value(key), numbered(item, depth + 1)});
    value = std::move(entries);
    if (is_named) value.label = "named";
  } else if (is_sequence(object)) {
    Value::List items;
    for (const py::handle item : object) items.push_back(numbered(item, depth + 1));
    value = std::move(items);
    if (py::isinstance<py::tuple>(object)) value.label = "tuple";
  } else {
    value = std::ssize(inputs);
    inputs.push_back(to_tensor(object, "each input of the example"));
    owners_.push_back(std::ssize(arguments_));
  }
  return value;
}

py::tuple Example::with(Inputs others) const {
  return from_value(Value(arguments_).map([&](const Value& leaf) {
    return leaf.is<Index>() ? Value(others[leaf.as<Index>()]) : leaf;
  }));
}

Value Example::nesting() const {
  return std::ranges::all_of(arguments_, &Value::is<Index>) ? Value() : Value(arguments_);
}

std::vector<Index> Example::inputs_in(const std::vector<Index>& arguments) const {
  std::vector<Index> numbers;
  for (const Index argument : arguments) {
    if (std::ranges::count(owners_, argument) == 0) {
      fail(ErrorKind::Value, "freeze: state may name the inputs 0 to ", std::ssize(arguments_) - 1,
           ", if they hold tensors, but has ", argument);
    }
    for (Index input = 0; input < std::ssize(owners_); ++input) {
      if (owners_[input] == argument) numbers.push_back(input);
    }
  }
  return numbers;
}

std::vector<py::object> flat_arguments(const Graph& graph, const py::args& arguments) {
  std::vector<py::object> leaves;
  leaves.reserve(graph.input_count());
  const auto nests = [](py::handle argument) {
    return argument.is_none() || is_sequence(argument) || py::isinstance<py::dict>(argument);
  };
  if (graph.arguments.is<std::monostate>() ||
      (std::ssize(arguments) == graph.input_count() &&
       std::none_of(arguments.begin(), arguments.end(), nests))) {
    for (const py::handle argument : arguments)
      leaves.push_back(py::reinterpret_borrow<py::object>(argument));
  } else if (!collect(graph.arguments, arguments, leaves)) {
    const Value form = graph.arguments.map(
        [](const Value& leaf) { return leaf.is<Index>() ? Value(std::string("tensor")) : leaf; });
    fail(ErrorKind::DType, "the frozen model's arguments must be nested as its example's were: ",
         std::string(py::repr(py::tuple(from_value(form)))));
  }
  return leaves;
}

}  // namespace rushlight::python
