// Subscripts as in NumPy: x[0, 1:, ..., None] is subscript(x, {0, Slice{1}, Ellipsis(), NewDim()}).
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "rushlight/ops.h"

namespace rushlight {

/// start:stop:step. A negative bound counts from the end, and one beyond the dimension is clamped.
struct Slice {
  std::optional<Index> start = std::nullopt, stop = std::nullopt;
  Index step = 1;
};
/// As many whole dimensions as the other entries leave.
struct Ellipsis {};
/// Python's None: a new dimension of size 1.
struct NewDim {};

/// The entries between the brackets. A tensor holds positions, or is a mask of bools.
using Key = std::vector<std::variant<Index, Slice, Ellipsis, NewDim, Tensor>>;

/// x[key]: a view, unless the key has a mask or a tensor with dimensions.
Tensor subscript(const Tensor& x, const Key& key);
/// x[key] = values
void assign(const Tensor& x, const Key& key, const Operand& values);

}  // namespace rushlight
