// Attention, with the meaning that it has in torch.nn.functional.
#pragma once

#include <optional>

#include "rushlight/tensor.h"

namespace rushlight::nn {

struct AttentionOptions {
  double dropout_p = 0;
  bool is_causal = false;                      ///< query i sees the keys 0 to i
  std::optional<double> scale = std::nullopt;  ///< by default 1 / sqrt(E)
  bool enable_gqa = false;  ///< several heads of the query share one of the key and the value
};

/// softmax(query key^T * scale + mask) value, for (..., L, E), (..., S, E) and (..., S, Ev). The
/// mask is broadcast to (..., L, S). It is added if floating, and says where to attend if bool. A
/// query that sees no key gives zeros.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const Tensor& attn_mask = {},
                                    const AttentionOptions& options = {});

/// The (..., L, S) weights that the function above gives the values, after dropout.
Tensor attention_weights(const Tensor& query, const Tensor& key, const Tensor& attn_mask = {},
                         const AttentionOptions& options = {});

}  // namespace rushlight::nn
