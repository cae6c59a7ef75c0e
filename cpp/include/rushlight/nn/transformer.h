// Each layer has the arguments, parts and state_dict keys of its namesake in torch.nn. Its
// forward_all() takes the arguments of PyTorch's forward, by position or as keywords().
#pragma once

#include <string>

#include "rushlight/nn/multihead_attention.h"

namespace rushlight::nn {

/// The causal mask: -inf where a query would see a later key, and zeros elsewhere.
Tensor generate_square_subsequent_mask(Index size, Device device = {},
                                       DType dtype = DType::Float32);

struct TransformerOptions {
  Index d_model = 512;
  Index nhead = 8;
  Index dim_feedforward = 2048;
  double dropout = 0.1;
  std::string activation = "relu";  ///< or "gelu". For any other, replace the part of that name
  double layer_norm_eps = 1e-5;
  bool batch_first = false;
  bool norm_first = false;
  bool bias = true;
};

/// What the layers of an encoder and a decoder share. Each block adds to the layer's input.
class TransformerLayer : public Composite {
 public:
  virtual Tensor self_attention_block(const Tensor& x, const Masks& masks);
  virtual Tensor feed_forward_block(const Tensor& x);

  bool norm_first = false;

 protected:
  explicit TransformerLayer(bool reads_memory) : reads_memory_(reads_memory) {}
  TransformerLayer(bool reads_memory, const TransformerOptions& options);

  Tensor attended(const char* attention, const Tensor& x, const Tensor& source,
                  const Masks& masks) const;
  /// x + block(x), with that norm before the block or after the sum.
  template <class Block>
  Tensor residual(const Tensor& x, const char* norm, const Block& block);

 private:
  bool reads_memory_;
};

class TransformerEncoderLayer : public TransformerLayer {
 public:
  explicit TransformerEncoderLayer(const TransformerOptions& options)
      : TransformerLayer(false, options) {}
  explicit TransformerEncoderLayer(NoParts /*tag*/) : TransformerLayer(false) {}

  Tensor encode(const Tensor& src, const Masks& masks = {});
  Value forward_all(const Value::List& arguments) override;
};

class TransformerDecoderLayer : public TransformerLayer {
 public:
  explicit TransformerDecoderLayer(const TransformerOptions& options)
      : TransformerLayer(true, options) {}
  explicit TransformerDecoderLayer(NoParts /*tag*/) : TransformerLayer(true) {}

  Tensor decode(const Tensor& tgt, const Tensor& memory, const Masks& tgt_masks = {},
                const Masks& memory_masks = {});
  virtual Tensor memory_attention_block(const Tensor& x, const Tensor& memory, const Masks& masks);
  Value forward_all(const Value::List& arguments) override;
};

/// The parts are "layers", and a final "norm" if one is given.
class TransformerEncoder : public Composite {
 public:
  /// Each layer draws its own weights.
  TransformerEncoder(const TransformerOptions& options, Index num_layers,
                     const std::shared_ptr<Module>& norm = {});
  explicit TransformerEncoder(NoParts /*tag*/) {}

  Tensor encode(const Tensor& src, const Masks& masks = {}) const;
  Value forward_all(const Value::List& arguments) override;
};

/// With the same parts.
class TransformerDecoder : public Composite {
 public:
  TransformerDecoder(const TransformerOptions& options, Index num_layers,
                     const std::shared_ptr<Module>& norm = {});
  explicit TransformerDecoder(NoParts /*tag*/) {}

  Tensor decode(const Tensor& tgt, const Tensor& memory, const Masks& tgt_masks = {},
                const Masks& memory_masks = {}) const;
  Value forward_all(const Value::List& arguments) override;
};

/// The parts are "encoder" and "decoder".
class Transformer : public Composite {
 public:
  explicit Transformer(const TransformerOptions& options = {}, Index num_encoder_layers = 6,
                       Index num_decoder_layers = 6);
  explicit Transformer(NoParts /*tag*/) {}
  /// Xavier's, for every parameter of two dimensions or more.
  void draw_weights() const;

  Tensor transform(const Tensor& src, const Tensor& tgt, const Masks& src_masks = {},
                   const Masks& tgt_masks = {}, const Masks& memory_masks = {}) const;
  Value forward_all(const Value::List& arguments) override;

  Index d_model = 0;
  bool batch_first = false;
};

}  // namespace rushlight::nn
