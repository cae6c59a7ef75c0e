// The element types of safetensors.
#pragma once

#include <string_view>

#include "rushlight/types.h"

namespace rushlight {

struct ElementFormat {
  const char* code;
  Index bytes;
  DType dtype;  ///< that it is read as
  /// Turns `count` stored elements into that dtype, in place. Null if they need no change.
  void (*widen)(void* elements, Index count);
};

/// Fails if there is none with that code.
ElementFormat element_format(std::string_view code);
const char* code_of(DType dtype);

}  // namespace rushlight
