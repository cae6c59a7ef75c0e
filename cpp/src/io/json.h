// JSON text, to and from Values that have no tensors, no labels and only strings for keys.
#pragma once

#include "rushlight/value.h"

namespace rushlight {

/// Fails on malformed text, on a key that is used twice, and beyond the limits of io/limits.h.
Value parse_json(std::string_view json);
std::string to_json(const Value& value);

}  // namespace rushlight
