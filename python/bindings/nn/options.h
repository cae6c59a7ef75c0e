// PyTorch's arguments, gathered into the option structs. Functions and layers share these.
#pragma once

#include <variant>

#include "bindings/support/bindings.h"

namespace rushlight::python {

/// Numbers, "valid" or "same".
using Padding = std::variant<std::string, nn::Pair>;

inline void set_padding(nn::ConvOptions& options, const Padding& padding) {
  const auto* word = std::get_if<std::string>(&padding);
  if (word != nullptr && *word != "same" && *word != "valid") {
    fail(ErrorKind::Value, running_function(),
         ": padding must be numbers, 'same' or 'valid', but got '", *word, "'");
  }
  options.same_padding = word != nullptr && *word == "same";
  options.padding = word != nullptr ? 0 : std::get<nn::Pair>(padding);
}

inline nn::ConvOptions conv_options(nn::Pair stride, const Padding& padding, nn::Pair dilation,
                                    Index groups, nn::Pair output_padding = 0) {
  nn::ConvOptions options{
      .stride = stride, .dilation = dilation, .groups = groups, .output_padding = output_padding};
  set_padding(options, padding);
  return options;
}

inline nn::PoolOptions max_pool_options(nn::Pair kernel, std::optional<nn::Pair> stride,
                                        nn::Pair padding, nn::Pair dilation, bool ceil_mode,
                                        bool return_indices) {
  require_default("max pooling", "return_indices", !return_indices, "False");
  return {kernel, stride.value_or(kernel), padding, dilation,
          ceil_mode ? nn::Rounding::Ceil : nn::Rounding::Floor};
}

inline nn::PoolOptions avg_pool_options(nn::Pair kernel, std::optional<nn::Pair> stride,
                                        nn::Pair padding, bool ceil_mode, bool count_include_pad,
                                        std::optional<Index> divisor) {
  require_default("mean pooling", "divisor_override", !divisor, "None");
  nn::PoolOptions options = max_pool_options(kernel, stride, padding, 1, ceil_mode, false);
  options.count_padding = count_include_pad;
  return options;
}

inline void require_nearest(std::string_view mode, std::optional<bool> align_corners) {
  require_default("upsampling", "mode", mode == "nearest", "'nearest'");
  require_default("upsampling", "align_corners", !align_corners, "None");
}

}  // namespace rushlight::python
