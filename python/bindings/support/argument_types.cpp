#include "bindings/support/argument_types.h"

#include <pybind11/numpy.h>
#include <pybind11/typing.h>

#include <map>
#include <set>

#include "bindings/io/files.h"
#include "bindings/nn/options.h"

namespace rushlight::python {
namespace {

using Table = std::map<std::string, ArgumentType, std::less<>>;

template <class T>
Table::value_type entry(const char* words) {
  return {annotation_of<T>(),
          {words, [](py::handle value) { return try_cast<T>(value).has_value(); }}};
}

bool is_operand(py::handle value) { return as_operand(value).defined() || as_scalar(value); }

bool is_device(py::handle value) {
  return py::isinstance<Device>(value) || py::isinstance<py::str>(value);
}

/// By annotation. A class needs no entry, and neither does an optional form of one of these.
Table converted_types() {
  return {
      entry<bool>("a bool"),
      entry<Index>("an int"),
      entry<double>("a number"),
      entry<Scalar>("a number"),
      entry<std::string>("a string"),
      entry<Tensor>("a tensor"),
      {annotation_of<Operand>(), {"a tensor or a number", is_operand}},
      entry<Dims>("an int or a sequence of ints"),
      entry<nn::Pair>("an int or two ints"),
      entry<Padding>("an int, two ints, 'same' or 'valid'"),
      {annotation_of<Device>(), {"a device or its name", is_device}},
      entry<std::pair<double, double>>("two numbers"),
      entry<std::pair<Tensor, Tensor>>("two tensors"),
      entry<std::vector<Index>>("a sequence of ints"),
      entry<std::vector<std::optional<Index>>>("a sequence with an int or None for each input"),
      entry<DynamicDimsByInput::value_type>("a dict from dims to names, or one for each input"),
      entry<StateArguments::value_type>("a sequence of ints, or a dict of ints"),
      entry<CheckSizes::value_type>("a dict of names and sequences of ints"),
      entry<std::vector<MaybeTensor>>("a sequence of tensors and Nones"),
      entry<std::vector<Tensor>>("a sequence of tensors"),
      entry<std::variant<Index, std::vector<Index>>>("an int or a sequence of ints"),
      entry<Numbers<Index>>("an int, a sequence of ints or None"),
      entry<Numbers<double>>("a number, a sequence of numbers or None"),
      entry<py::typing::Iterable<py::object>>("an iterable"),
      entry<py::function>("a function"),
  };
}

ArgumentType instance_of(std::string_view dotted_name) {
  const py::object type = py::module_::import("pkgutil").attr("resolve_name")(
      dotted_name.find('.') == std::string_view::npos ? text("builtins.", dotted_name)
                                                      : std::string(dotted_name));
  const std::string name = py::str(type.attr("__name__"));
  return {text(name.find_first_of("AEIOUaeiou") == 0 ? "an " : "a ", name),
          [type](py::handle value) { return py::isinstance(value, type); }};
}

std::string class_name(py::handle value) {
  return value.is_none() ? "None" : py::str(py::type::handle_of(value).attr("__name__"));
}

/// As "tuple of length 3 (float, int)".
std::string sequence_in_words(py::handle items) {
  constexpr std::size_t kMostShown = 5;
  std::set<std::string> names;
  for (const py::handle item : items) {
    if (names.size() < kMostShown) names.insert(class_name(item));
  }
  std::string list;
  for (const std::string& name : names) list += text(list.empty() ? " (" : ", ", name);
  return text(class_name(items), " of length ", py::len(items), list, list.empty() ? "" : ")");
}

}  // namespace

ArgumentType ArgumentType::annotated(std::string_view annotation) {
  static const Table table = converted_types();
  if (const auto found = table.find(annotation); found != table.end()) return found->second;
  constexpr std::string_view kOrNone = " | None";
  if (annotation.ends_with(kOrNone)) {
    const ArgumentType type = annotated(annotation.substr(0, annotation.size() - kOrNone.size()));
    return {type.words + (type.words.find(" or ") == std::string::npos ? " or None" : ", or None"),
            [type](py::handle value) { return value.is_none() || type.accepts(value); }};
  }
  if (annotation.find_first_of("[|") == std::string_view::npos) return instance_of(annotation);
  return {std::string(annotation), [](py::handle /*value*/) { return true; }};
}

std::string type_in_words(py::handle value) {
  if (py::isinstance<TensorImpl>(value)) {
    const auto tensor = value.cast<Tensor>();
    return text("a tensor (", tensor.dtype(), ", shape ", tensor.shape(),
                tensor.requires_grad() ? ") that requires grad" : ")");
  }
  if (py::isinstance<py::array>(value)) {
    return text("an array (", std::string(py::str(value.attr("dtype"))), ", shape ",
                std::string(py::str(py::list(value.attr("shape")))), ")");
  }
  if (py::isinstance<py::list>(value) || py::isinstance<py::tuple>(value))
    return sequence_in_words(value);
  if (py::isinstance<py::int_>(value) && !try_cast<Index>(value)) return "an int beyond 64 bits";
  if (py::isinstance<py::type>(value))
    return "the class " + std::string(py::str(value.attr("__name__")));
  return class_name(value);
}

}  // namespace rushlight::python
