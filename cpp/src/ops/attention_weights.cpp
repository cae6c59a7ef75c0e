// Attention written out in plain ops, which holds all scores. It serves float64, second
// derivatives, and those who ask for the weights.
#include <limits>

#include "ops/attention_problem.h"
#include "rushlight/nn/functional.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

/// What the masks add to the scores, or undefined.
Tensor bias_of(const Tensor& query, const Tensor& key, const Tensor& mask, bool is_causal) {
  const Device device = query.device();
  const Tensor zero = zeros({}, query.dtype(), device);
  Tensor bias = mask.defined() && mask.dtype() == DType::Bool ? where(mask, zero, kHidden) : mask;
  if (!is_causal) return bias;
  const Tensor is_past =
      le(arange(0, key.size(-2), 1, device), unsqueeze(arange(0, query.size(-2), 1, device), 1));
  return where(is_past, bias.defined() ? bias : zero, kHidden);
}

}  // namespace

Tensor with_heads_of(const Tensor& query, const Tensor& x, const nn::AttentionOptions& options) {
  if (!options.enable_gqa) return x;
  note_plain_size(query, -3);
  note_plain_size(x, -3);
  const Index group = query.size(-3) / x.size(-3);
  if (group == 1) return x;
  const Tensor repeated = expand(unsqueeze(x, -3), x.shape().with_inserted(x.rank() - 2, group));
  return flatten(repeated, -4, -3);
}

Tensor nn::attention_weights(const Tensor& query, const Tensor& key, const Tensor& attn_mask,
                             const AttentionOptions& options) {
  const AttentionProblem problem(query.array(), key.array(), {},
                                 attn_mask.defined() ? attn_mask.array() : Array(), options);
  if (!options.scale) note_plain_size(query, -1);
  const Tensor scores =
      matmul(query * problem.scale, transpose(with_heads_of(query, key, options), -2, -1));
  const Tensor bias = bias_of(query, key, attn_mask, options.is_causal);
  if (!attn_mask.defined())
    return dropout(softmax(bias.defined() ? scores + bias : scores, -1), options.dropout_p);
  // The softmax of a row that sees no key would be NaN, in both passes.
  const Tensor is_seen = ne(bias, kHidden);
  const Tensor sees_any = is_seen.rank() > 0 ? any(is_seen, {-1}, true) : is_seen;
  return dropout(softmax(scores + where(sees_any, bias, 0), -1) * sees_any, options.dropout_p);
}

}  // namespace rushlight
