// The layer has the arguments, initial values and state_dict keys of its namesake in torch.nn.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "rushlight/nn/composite.h"

namespace rushlight::nn {

/// The keys that queries may not see: True in a bool mask. A floating one is added to the scores.
struct Masks {
  /// The same with floating masks alone.
  Masks additive(DType dtype) const;

  Tensor attn_mask = {};         ///< (L, S) or (N * heads, L, S)
  Tensor key_padding_mask = {};  ///< (N, S)
  /// A promise that attn_mask is the causal one. Unless told, a stack of layers finds out.
  std::optional<bool> is_causal = std::nullopt;
};

struct MultiheadOptions {
  double dropout = 0;
  bool bias = true;
  bool add_bias_kv = false;    ///< one more key and value, which are learned
  bool add_zero_attn = false;  ///< one more of zeros
  std::optional<Index> kdim = std::nullopt, vdim = std::nullopt;  ///< by default embed_dim
  bool batch_first = false;
};

/// Which attention weights a layer returns: none, their mean over the heads, or each head's.
enum class Weights : std::uint8_t { None, Averaged, PerHead };
Weights weights_for(bool need_weights, bool average_attn_weights);

/// Its one part is "out_proj".
class MultiheadAttention : public Composite {
 public:
  MultiheadAttention(Index width, Index heads, const MultiheadOptions& options = {});
  /// This one also leaves draw_weights() to the subclass.
  MultiheadAttention(NoParts, Index width, Index heads, const MultiheadOptions& options);
  void draw_weights() const;

  /// The output and the weights. A sequence is (L, N, E), (N, L, E) if batch_first, or (L, E).
  std::pair<Tensor, Tensor> attend(const Tensor& query, const Tensor& key, const Tensor& value,
                                   const Masks& masks = {}, Weights wanted = Weights::None) const;
  /// With PyTorch's arguments and defaults.
  Value forward_all(const Value::List& arguments) override;

  Index embed_dim, num_heads, kdim, vdim;
  double dropout;
  bool add_zero_attn, batch_first;
  /// The first holds the next three, if they have one shape.
  Tensor in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight;
  Tensor in_proj_bias, bias_k, bias_v;

 private:
  /// The query, the key and the value.
  using Three = std::array<Tensor, 3>;

  void check(const Three& inputs) const;
  Three heads_of(const Three& inputs) const;
  Tensor extended(const Tensor& heads, const Tensor& learned) const;
  Tensor merged(const Masks& masks, const Tensor& queries, const Tensor& keys,
                bool is_batched) const;
};

}  // namespace rushlight::nn
