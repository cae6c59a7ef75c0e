// N is the batch, L the queries, S the keys, H the heads, D a head's width, and E = H * D.
#include "rushlight/nn/multihead_attention.h"

#include <limits>

#include "autograd/watcher.h"
#include "nn/arguments.h"
#include "rushlight/nn/attention.h"
#include "rushlight/nn/init.h"
#include "rushlight/nn/layers.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

constexpr const char* kName = "MultiheadAttention";

Tensor as_addend(const Tensor& mask, const char* role, DType dtype) {
  if (!mask.defined()) return mask;
  if (is_floating(mask.dtype())) return to(mask, dtype);
  if (mask.dtype() != DType::Bool) {
    fail(ErrorKind::DType, kName, ": ", role, " must be bool or floating, but is ", mask.dtype(),
         " (shape ", mask.shape(), ")");
  }
  return masked_fill(zeros({}, dtype, mask.device()), mask,
                     -std::numeric_limits<double>::infinity());
}

}  // namespace

Masks Masks::additive(DType dtype) const {
  return {as_addend(attn_mask, "attn_mask", dtype),
          as_addend(key_padding_mask, "key_padding_mask", dtype), is_causal};
}

Weights weights_for(bool need_weights, bool average_attn_weights) {
  if (!need_weights) return Weights::None;
  return average_attn_weights ? Weights::Averaged : Weights::PerHead;
}

MultiheadAttention::MultiheadAttention(Index width, Index heads, const MultiheadOptions& options)
    : MultiheadAttention(NoParts(), width, heads, options) {
  add_part<Linear>("out_proj", width, width, options.bias);
  draw_weights();
}

MultiheadAttention::MultiheadAttention(NoParts /*tag*/, Index width, Index heads,
                                       const MultiheadOptions& options)
    : embed_dim(width),
      num_heads(heads),
      kdim(options.kdim.value_or(width)),
      vdim(options.vdim.value_or(width)),
      dropout(options.dropout),
      add_zero_attn(options.add_zero_attn),
      batch_first(options.batch_first) {
  if (width < 1 || heads < 1 || width % heads != 0) {
    fail(ErrorKind::Value, kName, ": embed_dim (", width,
         ") must be a positive multiple of num_heads (", heads, ")");
  }
  if (!(dropout >= 0 && dropout <= 1))
    fail(ErrorKind::Value, kName, ": dropout must lie in [0, 1], but got ", dropout);
  const auto add = [&](const char* name, Tensor& slot, bool wanted, const Dims& shape) {
    register_parameter(name, slot = wanted ? Tensor::parameter(zeros(shape)) : Tensor());
  };
  const bool is_packed = kdim == width && vdim == width;
  const Index rows = Dims{3, width}.product();
  add("in_proj_weight", in_proj_weight, is_packed, {rows, width});
  add("q_proj_weight", q_proj_weight, !is_packed, {width, width});
  add("k_proj_weight", k_proj_weight, !is_packed, {width, kdim});
  add("v_proj_weight", v_proj_weight, !is_packed, {width, vdim});
  add("in_proj_bias", in_proj_bias, options.bias, {rows});
  add("bias_k", bias_k, options.add_bias_kv, {1, 1, width});
  add("bias_v", bias_v, options.add_bias_kv, {1, 1, width});
}

void MultiheadAttention::draw_weights() const {
  for (const Tensor& weight : {in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight}) {
    if (weight.defined()) init::xavier_uniform_(weight);
  }
  for (const Tensor& bias : {in_proj_bias, part<Linear>("out_proj")->bias}) {
    if (bias.defined()) init::constant_(bias, 0);
  }
  for (const Tensor& learned : {bias_k, bias_v}) {
    if (learned.defined()) init::xavier_normal_(learned);
  }
}

void MultiheadAttention::check(const Three& inputs) const {
  const auto& [query, key, value] = inputs;
  const auto refuse = [&](const std::string& rule) {
    fail(ErrorKind::Shape, kName, ": ", rule, ", but the query has shape ", query.shape(),
         ", the key ", key.shape(), " and the value ", value.shape());
  };
  const int rank = query.rank(), batch_axis = batch_first ? 0 : 1;
  if ((rank != 2 && rank != 3) || key.rank() != rank || value.rank() != rank)
    refuse(
        text("the inputs must all be ", batch_first ? "(N, L, E)" : "(L, N, E)", " or all (L, E)"));
  if (query.size(-1) != embed_dim || key.size(-1) != kdim || value.size(-1) != vdim)
    refuse(text("the inputs must have ", embed_dim, ", ", kdim, " and ", vdim, " features"));
  if (key.shape().without(rank - 1) != value.shape().without(rank - 1))
    refuse("there must be one value for each key");
  if (rank == 3 && key.size(batch_axis) != query.size(batch_axis))
    refuse(text("with batch_first=", batch_first ? "True" : "False", " the batch is dim ",
                batch_axis));
  if (num_heads < 1 || embed_dim % num_heads != 0 || bias_k.defined() != bias_v.defined())
    fail(ErrorKind::State, kName, ": num_heads must divide embed_dim, and bias_k goes with bias_v");
}

/// Each as (N, H, L, D). Inputs that are one tensor share a product, of which they are views.
MultiheadAttention::Three MultiheadAttention::heads_of(const Three& inputs) const {
  const Three separate{q_proj_weight, k_proj_weight, v_proj_weight};
  const bool is_packed = in_proj_weight.defined(), is_batched = inputs[0].rank() == 3;
  Three heads;
  for (Index first = 0, count = 0; first < 3; first += count) {
    const Tensor& x = inputs[first];
    count = 1;
    while (is_packed && first + count < 3 && inputs[first + count].is(x)) ++count;
    const auto rows_of = [&](const Tensor& all) {
      return all.defined() && count < 3 ? narrow(all, 0, first * embed_dim, count * embed_dim)
                                        : all;
    };
    const Tensor projected =
        linear(x, is_packed ? rows_of(in_proj_weight) : separate[first], rows_of(in_proj_bias));
    const Tensor stacked = permute(
        reshape(projected,
                {is_batched ? x.size(0) : 1, x.size(-2), count, num_heads, embed_dim / num_heads}),
        is_batched && !batch_first ? Dims{2, 1, 3, 0, 4} : Dims{2, 0, 3, 1, 4});
    for (Index i = 0; i < count; ++i) heads[first + i] = select(stacked, 0, i);
  }
  return heads;
}

/// Keys or values, with those that the layer adds.
Tensor MultiheadAttention::extended(const Tensor& heads, const Tensor& learned) const {
  std::vector<Tensor> parts{heads};
  const Dims one = heads.shape().with(2, 1);
  if (learned.defined()) parts.push_back(expand(reshape(learned, one.with(0, 1)), one));
  if (add_zero_attn) parts.push_back(zeros(one, heads.dtype(), heads.device()));
  return parts.size() > 1 ? cat(parts, 2) : heads;
}

/// One mask that broadcasts to the scores, or none. The added keys are always seen.
Tensor MultiheadAttention::merged(const Masks& masks, const Tensor& queries, const Tensor& keys,
                                  bool is_batched) const {
  const Index batch = queries.size(0), length = queries.size(2), sources = keys.size(2);
  const Masks addends = masks.additive(queries.dtype());
  Tensor mask = addends.attn_mask;
  if (mask.defined()) {
    const Dims for_all{length, sources}, for_each{batch * num_heads, length, sources};
    if (mask.shape() != for_all && mask.shape() != for_each) {
      fail(ErrorKind::Shape, kName, ": attn_mask must have shape ", for_all, " or ", for_each,
           ", but has shape ", mask.shape());
    }
    if (mask.rank() == 3) mask = reshape(mask, {batch, num_heads, length, sources});
  }
  if (const Tensor& padding = addends.key_padding_mask; padding.defined()) {
    const Dims expected = is_batched ? Dims{batch, sources} : Dims{sources};
    if (padding.shape() != expected) {
      fail(ErrorKind::Shape, kName, ": key_padding_mask must have shape ", expected,
           ", but has shape ", padding.shape());
    }
    const Tensor for_keys = reshape(padding, {batch, 1, 1, sources});
    mask = mask.defined() ? mask + for_keys : for_keys;
  }
  const Index added = Index{bias_k.defined()} + Index{add_zero_attn};
  return mask.defined() && added > 0 ? pad(mask, {0, added}) : mask;
}

std::pair<Tensor, Tensor> MultiheadAttention::attend(const Tensor& query, const Tensor& key,
                                                     const Tensor& value, const Masks& masks,
                                                     Weights wanted) const {
  check({query, key, value});
  const bool is_batched = query.rank() == 3, is_promised = masks.is_causal.value_or(false);
  if (is_promised && !masks.attn_mask.defined()) {
    fail(ErrorKind::Value, kName,
         ": is_causal is a hint about attn_mask, which is missing; make one with "
         "Transformer.generate_square_subsequent_mask");
  }
  // As in PyTorch, the hint replaces the mask only if nothing else needs that.
  const AttentionOptions options{
      .dropout_p = training ? dropout : 0,
      .is_causal = is_promised && !masks.key_padding_mask.defined() && wanted == Weights::None};
  auto [queries, keys, values] = heads_of({query, key, value});
  const Tensor mask = options.is_causal ? Tensor() : merged(masks, queries, keys, is_batched);
  keys = extended(keys, bias_k);
  values = extended(values, bias_v);

  Tensor weights =
      wanted != Weights::None ? attention_weights(queries, keys, mask, options) : Tensor();
  // Most callers discard the weights. A graph then drops them, unless the output is made of them.
  const bool shares_weights = weights.defined() && Watcher::current() == nullptr;
  const Tensor heads = shares_weights
                           ? matmul(weights, values)
                           : scaled_dot_product_attention(queries, keys, values, mask, options);
  if (wanted == Weights::Averaged) weights = mean(weights, {1});
  if (weights.defined() && !is_batched) weights = select(weights, 0, 0);
  const Dims order = is_batched && !batch_first ? Dims{2, 0, 1, 3} : Dims{0, 2, 1, 3};
  return {run("out_proj", reshape(permute(heads, order), query.shape())), weights};
}

Value MultiheadAttention::forward_all(const Value::List& arguments) {
  const auto [query, key, value, padding, need_weights, attn_mask, average, is_causal] =
      matched(kName, arguments,
              {"query", "key", "value", "key_padding_mask", "need_weights", "attn_mask",
               "average_attn_weights", "is_causal"});
  const auto [output, weights] =
      attend(query.as<Tensor>("the query"), key.as<Tensor>("the key"),
             value.as<Tensor>("the value"), masks_from(attn_mask, padding, is_causal),
             weights_for(optional_flag(need_weights, "need_weights").value_or(true),
                         optional_flag(average, "average_attn_weights").value_or(true)));
  return tuple_of(output, weights.defined() ? Value(weights) : Value());
}

}  // namespace rushlight::nn
