// A wrong argument gets one line, which names the function, the argument and what it takes.
#pragma once

#include "bindings/support/argument_types.h"

namespace rushlight::python {

/// Gives such errors to a member of a module or a class, if it is a bound function or a property.
void explain_wrong_arguments(py::handle scope, const std::string& name, py::handle member);

/// The innermost bound function that this thread is in, as "conv2d" or "Module.load".
std::string running_function();

/// Its arguments, or null outside any.
const Arguments* running_arguments();

/// For a parameter that takes any object, and that the function checks by itself.
[[noreturn]] void refuse_argument(std::string_view name, std::string_view wanted, py::handle given);

/// Such a parameter as a T.
template <class T>
T argument_as(std::string_view name, py::handle given) {
  std::optional<T> value = try_cast<T>(given);
  if (!value) refuse_argument(name, ArgumentType::annotated(annotation_of<T>()).words, given);
  return *std::move(value);
}

}  // namespace rushlight::python
