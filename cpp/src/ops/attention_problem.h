// What the fused and the composed forms of attention share.
#pragma once

#include "rushlight/nn/attention.h"

namespace rushlight {

inline constexpr std::string_view kAttention = "scaled_dot_product_attention";

/// The sizes of one call, whose operands have passed the checks.
struct AttentionProblem {
  /// The value and the mask may be undefined.
  AttentionProblem(const Array& query, const Array& key, const Array& value, const Array& mask,
                   const nn::AttentionOptions& options);

  Dims shape_of(Index rows, Index columns) const;
  /// The same, with the key's heads in place of the query's.
  Dims shared_shape_of(Index rows, Index columns) const;

  Dims stack;       ///< the result's leading dimensions, the last of which are its heads
  Index group = 1;  ///< how many of those share a head of the key and the value
  Index queries, keys, features;
  double scale;
};

/// With enable_gqa, repeats each head of a key or a value for the query's heads that share it.
Tensor with_heads_of(const Tensor& query, const Tensor& x, const nn::AttentionOptions& options);

}  // namespace rushlight
