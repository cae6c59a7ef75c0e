#pragma once

#include <optional>
#include <string_view>

#include "rushlight/tensor.h"

namespace rushlight {

/// Checks a table of embeddings and its padding row, which it returns counted from the start.
std::optional<Index> checked_padding(std::string_view op, const Tensor& table,
                                     std::optional<Index> padding_idx);

}  // namespace rushlight
