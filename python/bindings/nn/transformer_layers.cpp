// What the attention layers compute. Their subclasses in rushlight.nn.transformer hold the parts,
// as attributes like any module's.
#include "bindings/nn/layer_class.h"
#include "rushlight/nn/transformer.h"

namespace rushlight::python {
namespace {

using namespace nn;
using Hint = std::optional<bool>;

constexpr const char* kForwardDoc = "Compute the result. Call the layer itself rather than this.";

/// A function in the place of a layer.
class Function final : public MultiModule {
 public:
  explicit Function(py::handle callable)
      : callable_(py::reinterpret_borrow<py::object>(callable)) {}
  Value forward_all(const Value::List& arguments) override {
    return call_with_values(callable_, arguments);
  }

 private:
  py::object callable_;
};

std::shared_ptr<Module> as_part(py::handle object) {
  if (py::isinstance<Module>(object)) return object.cast<std::shared_ptr<Module>>();
  return std::make_shared<Function>(object);
}

template <class Layer>
class PythonComposite : public PythonLayer<Layer> {
 public:
  template <class... Arguments>
  explicit PythonComposite(const Arguments&... arguments)
      : PythonLayer<Layer>(Composite::NoParts(), arguments...) {}

  std::shared_ptr<Module> find_part(const char* name) const override {
    const py::object attribute = this->self().attr(name);
    return attribute.is_none() ? nullptr : as_part(attribute);
  }

  std::vector<std::shared_ptr<Module>> parts_in(const char* name) const override {
    std::vector<std::shared_ptr<Module>> parts;
    for (const py::handle item : this->self().attr(name)) parts.push_back(as_part(item));
    return parts;
  }
};

/// The result of Python's own method of that name, or an undefined tensor if it has none.
template <class... Arguments>
Tensor own_block(py::handle self, const char* name, Hint keyword, const Arguments&... arguments) {
  if (!overrides(self, py::str(name))) return {};
  const py::object result = call_python(self.attr(name), py::make_tuple(arguments...),
                                        keyword ? py::dict("is_causal"_a = *keyword) : py::dict());
  return to_tensor(result, "a block's result");
}

template <class Layer>
class PythonTransformerLayer : public PythonComposite<Layer> {
 public:
  Tensor self_attention_block(const Tensor& x, const Masks& masks) override {
    const bool is_causal = masks.is_causal.value_or(false);
    const auto& [mask, padding, hint] = masks;
    // PyTorch names the hint only in an encoder.
    const Tensor own = std::is_same_v<Layer, TransformerEncoderLayer>
                           ? own_block(this->self(), "_sa_block", is_causal, x, mask, padding)
                           : own_block(this->self(), "_sa_block", {}, x, mask, padding, is_causal);
    return own.defined() ? own : Layer::self_attention_block(x, masks);
  }

  Tensor feed_forward_block(const Tensor& x) override {
    const Tensor own = own_block(this->self(), "_ff_block", {}, x);
    return own.defined() ? own : Layer::feed_forward_block(x);
  }
};

class PythonDecoderLayer final : public PythonTransformerLayer<TransformerDecoderLayer> {
 public:
  Tensor memory_attention_block(const Tensor& x, const Tensor& memory,
                                const Masks& masks) override {
    const Tensor own = own_block(self(), "_mha_block", {}, x, memory, masks.attn_mask,
                                 masks.key_padding_mask, masks.is_causal.value_or(false));
    return own.defined() ? own : TransformerDecoderLayer::memory_attention_block(x, memory, masks);
  }
};

void bind_attention_layer(py::module_& module) {
  using Layer = MultiheadAttention;
  LayerClass<Layer, PythonComposite<Layer>>(module, "MultiheadAttention",
                                            "Attention with several heads, but for its `out_proj`.")
      .init_placed(
          +[](Index width, Index heads, double dropout, bool bias, bool add_bias_kv,
              bool add_zero_attn, std::optional<Index> kdim, std::optional<Index> vdim,
              bool batch_first) {
            return new PythonComposite<Layer>(
                width, heads,
                MultiheadOptions{dropout, bias, add_bias_kv, add_zero_attn, kdim, vdim,
                                 batch_first});
          },
          "embed_dim"_a, "num_heads"_a, "dropout"_a, "bias"_a, "add_bias_kv"_a, "add_zero_attn"_a,
          "kdim"_a, "vdim"_a, "batch_first"_a)
      .setting("embed_dim", &Layer::embed_dim)
      .setting("num_heads", &Layer::num_heads)
      .setting("dropout", &Layer::dropout)
      .flag_for("bias", "in_proj_bias")
      .flag_for("add_bias_kv", "bias_k")
      .setting("add_zero_attn", &Layer::add_zero_attn)
      .setting("kdim", &Layer::kdim)
      .setting("vdim", &Layer::vdim)
      .setting("batch_first", &Layer::batch_first)
      .parameter("in_proj_weight", &Layer::in_proj_weight)
      .parameter("q_proj_weight", &Layer::q_proj_weight)
      .parameter("k_proj_weight", &Layer::k_proj_weight)
      .parameter("v_proj_weight", &Layer::v_proj_weight)
      .parameter("in_proj_bias", &Layer::in_proj_bias)
      .parameter("bias_k", &Layer::bias_k)
      .parameter("bias_v", &Layer::bias_v)
      .type.def("_reset_parameters", &Layer::draw_weights)
      .def(
          "forward",
          [](const Layer& self, const Tensor& query, const Tensor& key, const Tensor& value,
             const MaybeTensor& padding, bool need_weights, const MaybeTensor& mask, bool average,
             bool is_causal) -> std::pair<Tensor, MaybeTensor> {
            return self.attend(query, key, value, {mask, padding, is_causal},
                               weights_for(need_weights, average));
          },
          "query"_a, "key"_a, "value"_a, "key_padding_mask"_a = py::none(), "need_weights"_a = true,
          "attn_mask"_a = py::none(), "average_attn_weights"_a = true, "is_causal"_a = false,
          "Compute (output, weights). Call the layer itself rather than this.");
}

/// A field that is no argument of the compiled constructor, and is pickled like an attribute.
template <class Class, class Field>
void def_field(Class& type, const char* name, Field field) {
  type.def_readwrite(name, field).attr("_members").attr("append")(name);
}

template <class Layer, class Made>
auto bound_layer(py::module_& module, const char* name) {
  auto type = LayerClass<Layer, Made>(module, name, "A Transformer's layer, but for its parts.")
                  .template init_with<>()
                  .type;
  def_field(type, "norm_first", &Layer::norm_first);
  type.def(
          "_sa_block",
          [](Layer& self, const Tensor& x, const MaybeTensor& mask, const MaybeTensor& padding,
             bool is_causal) {
            return self.Layer::self_attention_block(x, {mask, padding, is_causal});
          },
          "x"_a, "attn_mask"_a, "key_padding_mask"_a, "is_causal"_a = false)
      .def(
          "_ff_block",
          [](Layer& self, const Tensor& x) { return self.Layer::feed_forward_block(x); }, "x"_a);
  return type;
}

template <class Layer, class Made = PythonComposite<Layer>>
auto bound_stack(py::module_& module, const char* name) {
  return LayerClass<Layer, Made>(module, name, "What runs the parts that a subclass holds.")
      .template init_with<>()
      .type;
}

template <class Class>
void def_encode(Class type, const char* mask_name, Hint default_hint) {
  type.def(
      "forward",
      [](typename Class::type& self, const Tensor& src, const MaybeTensor& mask,
         const MaybeTensor& padding, Hint hint) { return self.encode(src, {mask, padding, hint}); },
      "src"_a, py::arg(mask_name) = py::none(), "src_key_padding_mask"_a = py::none(),
      "is_causal"_a = default_hint, kForwardDoc);
}

template <class Class>
void def_decode(Class type, Hint default_hint) {
  type.def(
      "forward",
      [](typename Class::type& self, const Tensor& tgt, const Tensor& memory,
         const MaybeTensor& tgt_mask, const MaybeTensor& memory_mask,
         const MaybeTensor& tgt_padding, const MaybeTensor& memory_padding, Hint tgt_hint,
         Hint memory_hint) {
        return self.decode(tgt, memory, {tgt_mask, tgt_padding, tgt_hint},
                           {memory_mask, memory_padding, memory_hint});
      },
      "tgt"_a, "memory"_a, "tgt_mask"_a = py::none(), "memory_mask"_a = py::none(),
      "tgt_key_padding_mask"_a = py::none(), "memory_key_padding_mask"_a = py::none(),
      "tgt_is_causal"_a = default_hint, "memory_is_causal"_a = false, kForwardDoc);
}

void bind_transformer(py::module_& module) {
  auto type = bound_stack<Transformer>(module, "Transformer");
  def_field(type, "d_model", &Transformer::d_model);
  def_field(type, "batch_first", &Transformer::batch_first);
  type.def("_reset_parameters", &Transformer::draw_weights)
      .def(
          "forward",
          [](const Transformer& self, const Tensor& src, const Tensor& tgt,
             const MaybeTensor& src_mask, const MaybeTensor& tgt_mask,
             const MaybeTensor& memory_mask, const MaybeTensor& src_padding,
             const MaybeTensor& tgt_padding, const MaybeTensor& memory_padding, Hint src_hint,
             Hint tgt_hint, Hint memory_hint) {
            return self.transform(src, tgt, {src_mask, src_padding, src_hint},
                                  {tgt_mask, tgt_padding, tgt_hint},
                                  {memory_mask, memory_padding, memory_hint});
          },
          "src"_a, "tgt"_a, "src_mask"_a = py::none(), "tgt_mask"_a = py::none(),
          "memory_mask"_a = py::none(), "src_key_padding_mask"_a = py::none(),
          "tgt_key_padding_mask"_a = py::none(), "memory_key_padding_mask"_a = py::none(),
          "src_is_causal"_a = py::none(), "tgt_is_causal"_a = py::none(),
          "memory_is_causal"_a = false, kForwardDoc)
      .def_static(
          "generate_square_subsequent_mask",
          [](Index size, std::optional<Device> device, std::optional<DType> dtype) {
            return generate_square_subsequent_mask(size, device.value_or(Device()),
                                                   dtype.value_or(DType::Float32));
          },
          "sz"_a, "device"_a = py::none(), "dtype"_a = py::none(),
          "The causal mask: -inf where a query would see a later key, and zeros elsewhere.");
}

}  // namespace

void bind_transformer_layers(py::module_& module) {
  bind_attention_layer(module);
  using EncoderLayer = TransformerEncoderLayer;
  using DecoderLayer = TransformerDecoderLayer;
  def_encode(bound_layer<EncoderLayer, PythonTransformerLayer<EncoderLayer>>(
                 module, "TransformerEncoderLayer"),
             "src_mask", false);
  def_decode(bound_layer<DecoderLayer, PythonDecoderLayer>(module, "TransformerDecoderLayer")
                 .def(
                     "_mha_block",
                     [](DecoderLayer& self, const Tensor& x, const Tensor& memory,
                        const MaybeTensor& mask, const MaybeTensor& padding, bool is_causal) {
                       return self.DecoderLayer::memory_attention_block(x, memory,
                                                                        {mask, padding, is_causal});
                     },
                     "x"_a, "mem"_a, "attn_mask"_a, "key_padding_mask"_a, "is_causal"_a = false),
             false);
  def_encode(bound_stack<TransformerEncoder>(module, "TransformerEncoder"), "mask", {});
  def_decode(bound_stack<TransformerDecoder>(module, "TransformerDecoder"), {});
  bind_transformer(module);
}

}  // namespace rushlight::python
