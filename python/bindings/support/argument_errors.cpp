// pybind11 tells only that no overload took the arguments. The reason is found afterwards, from the
// signatures, so a correct call pays nothing for it.
#include "bindings/support/argument_errors.h"

#include <unordered_map>

#include "bindings/graph/sizes.h"
#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

struct Parameter {
  std::string_view name, annotation;
  bool has_default;
};

/// The entries between a signature's first parentheses.
std::vector<std::string_view> entries_of(std::string_view signature) {
  std::vector<std::string_view> entries;
  std::size_t start = 1;
  for (std::size_t end = start, depth = 1; depth > 0; ++end) {
    const char letter = signature.at(end);
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if ((depth == 0 && end > start) || (depth == 1 && letter == ',')) {
      entries.push_back(signature.substr(start, end - start));
      start = end + 2;
    }
  }
  return entries;
}

struct Signature {
  explicit Signature(std::string_view signature) {
    bool is_past_star = false;
    for (const std::string_view entry : entries_of(signature)) {
      if (entry.starts_with('*')) {
        is_past_star = true;
        if (entry != "*") (entry.starts_with("**") ? has_kwargs : has_args) = true;
      } else if (entry != "/") {
        const std::size_t colon = entry.find(": "), equals = entry.find(" = ");
        parameters.push_back({entry.substr(0, colon), entry.substr(0, equals).substr(colon + 2),
                              equals != std::string_view::npos});
        if (!is_past_star) ++positional;
      }
    }
  }

  /// 1 for a method, whose users do not count `self`.
  std::size_t implied() const {
    return !parameters.empty() && parameters.front().name == "self" ? 1 : 0;
  }

  /// Of the first `count` parameters.
  std::string names(std::size_t count) const {
    std::string list;
    for (std::size_t i = implied(); i < count; ++i)
      list += text(list.empty() ? "" : ", ", parameters[i].name);
    return list.empty() ? "none" : list;
  }

  std::string positional_in_words() const {
    const std::size_t count = positional - implied();
    if (count == 0) return "no positional arguments";
    return text("at most ", count, " positional argument", count == 1 ? " (" : "s (",
                names(positional), ")");
  }

  std::vector<Parameter> parameters;
  std::size_t positional = 0;
  bool has_args = false, has_kwargs = false;
};

/// Why an overload does not take a call's arguments.
struct Mismatch {
  /// How many of them found a parameter, and then how many parameters took theirs. The overload
  /// that got furthest is probably the one that was meant.
  std::pair<std::size_t, std::size_t> progress;
  std::string rule, actual;
};

std::optional<Mismatch> mismatch_of(const Signature& signature, const Arguments& arguments) {
  const auto& parameters = signature.parameters;
  std::vector<py::handle> values(parameters.size());
  std::size_t placed = std::min(arguments.positional.size(), signature.positional);
  std::ranges::copy(arguments.positional.first(placed), values.begin());
  if (placed < arguments.positional.size() && !signature.has_args) {
    return Mismatch{{placed, 0},
                    "takes " + signature.positional_in_words(),
                    text(arguments.positional.size() - signature.implied())};
  }

  std::string misplaced;
  for (std::size_t i = 0; i < arguments.keyword_values.size(); ++i) {
    const std::string name = py::str(arguments.keyword_names[py::int_(i)]);
    const std::size_t place =
        std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
    if (place < parameters.size() && !values[place]) {
      values[place] = arguments.keyword_values[i];
      ++placed;
    } else if (place < parameters.size()) {
      misplaced = text(name, " is given twice");
    } else if (!signature.has_kwargs) {
      misplaced =
          text("there is no argument '", name, "'; it takes ", signature.names(parameters.size()));
    }
  }
  if (!misplaced.empty()) return Mismatch{{placed, 0}, misplaced, {}};

  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (values[i] || parameters[i].has_default) continue;
    const std::string words = ArgumentType::annotated(parameters[i].annotation).words;
    return Mismatch{{placed, 0}, text(parameters[i].name, " (", words, ") is missing"), {}};
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ArgumentType type = ArgumentType::annotated(parameters[i].annotation);
    if (values[i] && !type.accepts(values[i])) {
      return Mismatch{{placed, i + 1},
                      text(parameters[i].name, " must be ", type.words),
                      type_in_words(values[i])};
    }
  }
  return std::nullopt;
}

struct Function {
  std::string name;
  std::string property;  ///< that it sets, if any
  bool is_operator;      ///< if so, Python tries the other operand next
};

std::unordered_map<const void*, Function> bound_functions;

struct Call {
  const void* function = nullptr;
  const Arguments* arguments = nullptr;
};
thread_local Call running;

/// Returns only if NotImplemented is the function's own result.
void refuse_call(Overloads overloads, const Arguments& arguments) {
  const Function& function = bound_functions.at(overloads.identity());
  if (function.is_operator) return;
  std::optional<Mismatch> best;
  for (const std::string_view spelled : overloads.signatures()) {
    Signature signature(spelled);
    if (!function.property.empty()) signature.parameters.back().name = function.property;
    std::optional<Mismatch> mismatch = mismatch_of(signature, arguments);
    if (!mismatch) {
      const auto is_any = [](const Parameter& one) { return one.annotation == "object"; };
      if (std::ranges::all_of(signature.parameters, is_any)) return;
      fail(ErrorKind::DType, function.name, ": cannot take these values for ",
           signature.names(signature.parameters.size()));
    }
    if (best && mismatch->progress < best->progress) continue;
    if (best && mismatch->progress == best->progress && mismatch->progress.second > 0 &&
        mismatch->actual == best->actual && mismatch->rule != best->rule)
      mismatch->rule = text(best->rule, ", or ", mismatch->rule);
    best = std::move(mismatch);
  }
  if (!best) return;
  fail(ErrorKind::DType, function.name, ": ", best->rule, best->actual.empty() ? "" : ", but got ",
       best->actual);
}

PyObject* call_explained(Overloads overloads, const Arguments& arguments) {
  const Call caller = std::exchange(running, {overloads.identity(), &arguments});
  SizeWatch* watch = SizeWatch::current();
  PyObject* result = watch == nullptr ? overloads.call(arguments)
                                      : call_with_plain_sizes(*watch, overloads, arguments);
  if (result == Py_NotImplemented) [[unlikely]] {
    try {
      refuse_call(overloads, arguments);
    } catch (const std::exception&) {
      Py_CLEAR(result);
      raise_current_exception();
    }
  }
  running = caller;
  return result;
}

void explain(py::handle callable, std::string name, std::string property = {}) {
  const std::optional<Overloads> overloads = Overloads::behind(callable);
  if (!overloads) return;
  bound_functions.try_emplace(overloads->identity(), Function{std::move(name), std::move(property),
                                                              overloads->is_operator()});
  overloads->intercept<call_explained>();
}

}  // namespace

void explain_wrong_arguments(py::handle scope, const std::string& name, py::handle member) {
  if (py::isinstance<py::module_>(scope)) return explain(member, name);
  const std::string owner = py::str(scope.attr("__name__"));
  if (PyObject_TypeCheck(member.ptr(), &PyProperty_Type))
    return explain(member.attr("fset"), owner, name);
  if (name == "__init__" || name == "__call__" || name == "__setattr__")
    return explain(member, owner);
  // A tensor's methods are ops, whose own errors start with the bare name.
  explain(member, owner == "Tensor" ? name : owner + '.' + name);
}

std::string running_function() {
  const auto found = bound_functions.find(running.function);
  return found != bound_functions.end() ? found->second.name : "rushlight";
}

const Arguments* running_arguments() { return running.arguments; }

void refuse_argument(std::string_view name, std::string_view wanted, py::handle given) {
  fail(ErrorKind::DType, running_function(), ": ", name, " must be ", wanted, ", but got ",
       type_in_words(given));
}

}  // namespace rushlight::python
