// Parts get the arguments that PyTorch gives them, since hooks and replacements rely on those.
#include "rushlight/nn/transformer.h"

#include <limits>

#include "autograd/watcher.h"
#include "nn/arguments.h"
#include "rushlight/linear_algebra.h"
#include "rushlight/nn/containers.h"
#include "rushlight/nn/init.h"
#include "rushlight/nn/layers.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

std::shared_ptr<Module> activation_named(std::string_view name) {
  if (name == "relu") return std::make_shared<ReLU>();
  if (name != "gelu")
    fail(ErrorKind::Value, "Transformer: activation must be 'relu' or 'gelu', but got '", name,
         "'");
  return std::make_shared<GELU>();
}

std::shared_ptr<Module> norm_for(const TransformerOptions& options) {
  return std::make_shared<LayerNorm>(
      Dims{options.d_model}, NormSettings{.eps = options.layer_norm_eps, .bias = options.bias});
}

template <class Layer>
void add_layers(Module& stack, const TransformerOptions& options, Index count,
                const std::shared_ptr<Module>& norm) {
  const auto layers = stack.register_module("layers", std::make_shared<Sequential>());
  for (Index i = 0; i < count; ++i) layers->add<Layer>(options);
  if (norm != nullptr) stack.register_module("norm", norm);
}

Tensor after_final_norm(const Composite& stack, const Tensor& x) {
  const std::shared_ptr<Module> norm = stack.find_part("norm");
  return norm != nullptr ? (*norm)(x) : x;
}

/// Whether attention over `x` may skip the later keys, in place of reading the mask.
bool is_causal(const Masks& masks, const Tensor& x) {
  if (masks.is_causal) return *masks.is_causal;
  const Tensor& mask = masks.attn_mask;
  // A graph cannot look at values, and a device would have to be waited for.
  if (!mask.defined() || Watcher::current() != nullptr || !mask.device().is_cpu()) return false;
  return mask.rank() == 2 && !mask.requires_grad() && x.rank() > 1 &&
         x.shape().without(x.rank() - 1).contains(mask.size(0)) &&
         equal(mask, generate_square_subsequent_mask(mask.size(0), mask.device(), mask.dtype()));
}

Value hint_of(const Masks& masks) { return masks.is_causal ? Value(*masks.is_causal) : Value(); }

Value decoder_keywords(const Masks& tgt, const Masks& memory) {
  return keywords({{"tgt_mask", tgt.attn_mask},
                   {"memory_mask", memory.attn_mask},
                   {"tgt_key_padding_mask", tgt.key_padding_mask},
                   {"memory_key_padding_mask", memory.key_padding_mask},
                   {"tgt_is_causal", hint_of(tgt)},
                   {"memory_is_causal", memory.is_causal.value_or(false)}});
}

/// A decoder and its layers take the same arguments.
Value decode_with(auto& decoder, const char* name, const Value::List& arguments) {
  const auto [tgt, memory, tgt_mask, memory_mask, tgt_padding, memory_padding, tgt_hint,
              memory_hint] =
      matched(name, arguments,
              {"tgt", "memory", "tgt_mask", "memory_mask", "tgt_key_padding_mask",
               "memory_key_padding_mask", "tgt_is_causal", "memory_is_causal"});
  return decoder.decode(tgt.template as<Tensor>("tgt"), memory.template as<Tensor>("memory"),
                        masks_from(tgt_mask, tgt_padding, tgt_hint),
                        masks_from(memory_mask, memory_padding, memory_hint));
}

}  // namespace

Tensor generate_square_subsequent_mask(Index size, Device device, DType dtype) {
  const Tensor hidden = full({}, -std::numeric_limits<double>::infinity(), DType::Float32, device);
  if (size < 0 || kind_of(dtype) == NumberKind::Integer) {
    fail(
        ErrorKind::Value,
        "generate_square_subsequent_mask: needs a size of 0 or more, and floats or bools, but got ",
        size, " and ", dtype);
  }
  return to(triu(expand(hidden, {size, size}), 1), dtype);
}

// Layers

TransformerLayer::TransformerLayer(bool reads_memory, const TransformerOptions& options)
    : norm_first(options.norm_first), reads_memory_(reads_memory) {
  const MultiheadOptions attention{
      .dropout = options.dropout, .bias = options.bias, .batch_first = options.batch_first};
  add_part<MultiheadAttention>("self_attn", options.d_model, options.nhead, attention);
  if (reads_memory)
    add_part<MultiheadAttention>("multihead_attn", options.d_model, options.nhead, attention);
  add_part<Linear>("linear1", options.d_model, options.dim_feedforward, options.bias);
  add_part<Dropout>("dropout", options.dropout);
  add_part<Linear>("linear2", options.dim_feedforward, options.d_model, options.bias);
  for (int block = 1; block <= (reads_memory ? 3 : 2); ++block) {
    register_module(text("norm", block), norm_for(options));
    add_part<Dropout>(text("dropout", block).c_str(), options.dropout);
  }
  register_module("activation", activation_named(options.activation));
}

template <class Block>
Tensor TransformerLayer::residual(const Tensor& x, const char* norm, const Block& block) {
  return norm_first ? x + block(run(norm, x)) : run(norm, x + block(x));
}

Tensor TransformerLayer::attended(const char* attention, const Tensor& x, const Tensor& source,
                                  const Masks& masks) const {
  const Value result =
      part(attention)->call({x, source, source,
                             keywords({{"attn_mask", masks.attn_mask},
                                       {"key_padding_mask", masks.key_padding_mask},
                                       {"need_weights", false},
                                       {"is_causal", masks.is_causal.value_or(false)}})});
  if (!result.is<Value::List>() || result.as<Value::List>().empty())
    fail(ErrorKind::DType, attention, " must return (output, weights)");
  return result.as<Value::List>()[0].as<Tensor>("the attention's output");
}

Tensor TransformerLayer::self_attention_block(const Tensor& x, const Masks& masks) {
  return run("dropout1", attended("self_attn", x, x, masks));
}

Tensor TransformerLayer::feed_forward_block(const Tensor& x) {
  const Tensor hidden = run("dropout", run("activation", run("linear1", x)));
  return run(reads_memory_ ? "dropout3" : "dropout2", run("linear2", hidden));
}

Tensor TransformerEncoderLayer::encode(const Tensor& src, const Masks& masks) {
  const Masks addends = masks.additive(src.dtype());
  const Tensor mixed =
      residual(src, "norm1", [&](const Tensor& x) { return self_attention_block(x, addends); });
  return residual(mixed, "norm2", [&](const Tensor& x) { return feed_forward_block(x); });
}

Value TransformerEncoderLayer::forward_all(const Value::List& arguments) {
  const auto [src, mask, padding, hint] =
      matched("TransformerEncoderLayer", arguments,
              {"src", "src_mask", "src_key_padding_mask", "is_causal"});
  return encode(src.as<Tensor>("src"), masks_from(mask, padding, hint));
}

Tensor TransformerDecoderLayer::memory_attention_block(const Tensor& x, const Tensor& memory,
                                                       const Masks& masks) {
  return run("dropout2", attended("multihead_attn", x, memory, masks));
}

Tensor TransformerDecoderLayer::decode(const Tensor& tgt, const Tensor& memory,
                                       const Masks& tgt_masks, const Masks& memory_masks) {
  const Tensor mixed =
      residual(tgt, "norm1", [&](const Tensor& x) { return self_attention_block(x, tgt_masks); });
  const Tensor informed = residual(mixed, "norm2", [&](const Tensor& x) {
    return memory_attention_block(x, memory, memory_masks);
  });
  return residual(informed, "norm3", [&](const Tensor& x) { return feed_forward_block(x); });
}

Value TransformerDecoderLayer::forward_all(const Value::List& arguments) {
  return decode_with(*this, "TransformerDecoderLayer", arguments);
}

// Stacks

TransformerEncoder::TransformerEncoder(const TransformerOptions& options, Index num_layers,
                                       const std::shared_ptr<Module>& norm) {
  add_layers<TransformerEncoderLayer>(*this, options, num_layers, norm);
}

Tensor TransformerEncoder::encode(const Tensor& src, const Masks& masks) const {
  const Masks addends = masks.additive(src.dtype());
  const Value named = keywords({{"src_mask", addends.attn_mask},
                                {"is_causal", is_causal(addends, src)},
                                {"src_key_padding_mask", addends.key_padding_mask}});
  Tensor x = src;
  for (const auto& layer : parts_in("layers"))
    x = layer->call({x, named}).as<Tensor>("a layer's result");
  return after_final_norm(*this, x);
}

Value TransformerEncoder::forward_all(const Value::List& arguments) {
  const auto [src, mask, padding, hint] = matched(
      "TransformerEncoder", arguments, {"src", "mask", "src_key_padding_mask", "is_causal"});
  return encode(src.as<Tensor>("src"), masks_from(mask, padding, hint));
}

TransformerDecoder::TransformerDecoder(const TransformerOptions& options, Index num_layers,
                                       const std::shared_ptr<Module>& norm) {
  add_layers<TransformerDecoderLayer>(*this, options, num_layers, norm);
}

Tensor TransformerDecoder::decode(const Tensor& tgt, const Tensor& memory, const Masks& tgt_masks,
                                  const Masks& memory_masks) const {
  Masks hinted = tgt_masks;
  hinted.is_causal = is_causal(tgt_masks.additive(tgt.dtype()), tgt);
  const Value named = decoder_keywords(hinted, memory_masks);
  Tensor x = tgt;
  for (const auto& layer : parts_in("layers"))
    x = layer->call({x, memory, named}).as<Tensor>("a layer's result");
  return after_final_norm(*this, x);
}

Value TransformerDecoder::forward_all(const Value::List& arguments) {
  return decode_with(*this, "TransformerDecoder", arguments);
}

// The whole

Transformer::Transformer(const TransformerOptions& options, Index num_encoder_layers,
                         Index num_decoder_layers)
    : d_model(options.d_model), batch_first(options.batch_first) {
  add_part<TransformerEncoder>("encoder", options, num_encoder_layers, norm_for(options));
  add_part<TransformerDecoder>("decoder", options, num_decoder_layers, norm_for(options));
  draw_weights();
}

void Transformer::draw_weights() const {
  for (const Tensor& parameter : parameters()) {
    if (parameter.rank() > 1) init::xavier_uniform_(parameter);
  }
}

Tensor Transformer::transform(const Tensor& src, const Tensor& tgt, const Masks& src_masks,
                              const Masks& tgt_masks, const Masks& memory_masks) const {
  const int batch_axis = batch_first ? 0 : 1;
  if (src.rank() < 2 || tgt.rank() < 2 || src.size(-1) != d_model || tgt.size(-1) != d_model ||
      (src.rank() == 3 && src.size(batch_axis) != tgt.size(batch_axis))) {
    fail(ErrorKind::Shape, "Transformer: src and tgt must have ", d_model,
         " features and one batch size (dim ", batch_axis, "), but have shapes ", src.shape(),
         " and ", tgt.shape());
  }
  const Value memory =
      part("encoder")->call({src, keywords({{"mask", src_masks.attn_mask},
                                            {"src_key_padding_mask", src_masks.key_padding_mask},
                                            {"is_causal", hint_of(src_masks)}})});
  return part("decoder")
      ->call({tgt, memory, decoder_keywords(tgt_masks, memory_masks)})
      .as<Tensor>("the decoder's result");
}

Value Transformer::forward_all(const Value::List& arguments) {
  const auto [src, tgt, src_mask, tgt_mask, memory_mask, src_padding, tgt_padding, memory_padding,
              src_hint, tgt_hint, memory_hint] =
      matched("Transformer", arguments,
              {"src", "tgt", "src_mask", "tgt_mask", "memory_mask", "src_key_padding_mask",
               "tgt_key_padding_mask", "memory_key_padding_mask", "src_is_causal", "tgt_is_causal",
               "memory_is_causal"});
  return transform(src.as<Tensor>("src"), tgt.as<Tensor>("tgt"),
                   masks_from(src_mask, src_padding, src_hint),
                   masks_from(tgt_mask, tgt_padding, tgt_hint),
                   masks_from(memory_mask, memory_padding, memory_hint));
}

}  // namespace rushlight::nn
