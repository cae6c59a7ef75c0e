// The arguments of the attention layers' forward_all().
#pragma once

#include "rushlight/nn/multihead_attention.h"

namespace rushlight::nn {

inline std::optional<bool> optional_flag(const Value& value, std::string_view role) {
  return value.is<std::monostate>() ? std::nullopt : std::optional(value.as<bool>(role));
}

inline Masks masks_from(const Value& attn_mask, const Value& padding, const Value& is_causal) {
  return {optional_tensor(attn_mask, "a mask"), optional_tensor(padding, "a padding mask"),
          optional_flag(is_causal, "is_causal")};
}

}  // namespace rushlight::nn
