// The types of arguments, in the words of error messages.
#pragma once

#include <functional>

#include "bindings/support/pybind11_internals.h"

namespace rushlight::python {

struct ArgumentType {
  /// Of a parameter that signatures spell so.
  static ArgumentType annotated(std::string_view annotation);

  std::string words;  ///< such as "an int or two ints"
  std::function<bool(py::handle)> accepts;
};

/// What a value is, in a few words and without its contents.
std::string type_in_words(py::handle value);

}  // namespace rushlight::python
