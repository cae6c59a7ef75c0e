// The attention layers, as a C++ program uses them.
#include <doctest.h>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;
namespace nn = rushlight::nn;
using doctest::Contains;

nn::TransformerOptions small() {
  return {.d_model = 16, .nhead = 2, .dim_feedforward = 24, .dropout = 0, .batch_first = true};
}

TEST_CASE("an encoder learns") {
  rl::manual_seed(0);
  nn::TransformerEncoder encoder(small(), 2);
  rl::optim::Adam optimizer(encoder.parameters(), {.lr = 1e-2});
  const rl::Tensor x = rl::randn({4, 6, 16}), target = nn::layer_norm(flip(x, {2}), {16});
  const nn::Masks causal{.attn_mask = nn::generate_square_subsequent_mask(6)};
  std::vector<double> losses;
  for (int step = 0; step < 60; ++step) {
    const rl::Tensor loss = nn::mse_loss(encoder.encode(x, causal), target);
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    losses.push_back(loss.item().real());
  }
  CHECK(losses.back() < losses.front() / 4);
}

TEST_CASE("the keys are PyTorch's") {
  std::string keys;
  for (const auto& [name, tensor] : nn::Transformer(small(), 0, 1).state_dict()) {
    if (!name.ends_with("bias")) keys += name + ' ';
  }
  CHECK(keys ==
        "encoder.norm.weight decoder.layers.0.self_attn.in_proj_weight "
        "decoder.layers.0.self_attn.out_proj.weight decoder.layers.0.multihead_attn.in_proj_weight "
        "decoder.layers.0.multihead_attn.out_proj.weight decoder.layers.0.linear1.weight "
        "decoder.layers.0.linear2.weight decoder.layers.0.norm1.weight "
        "decoder.layers.0.norm2.weight decoder.layers.0.norm3.weight decoder.norm.weight ");
}

TEST_CASE("a call with keywords is frozen, and runs at other batch sizes") {
  rl::manual_seed(0);
  nn::Transformer model(small(), 1, 1);
  const auto arguments_for = [](rl::Index batch) -> rl::Value::List {
    return {rl::randn({batch, 5, 16}), rl::randn({batch, 3, 16}),
            nn::keywords({{"src_key_padding_mask", gt(rl::randn({batch, 5}), 1)}})};
  };
  const rl::FrozenModel frozen = rl::freeze_call(model, arguments_for(2));
  const rl::Value::List arguments = arguments_for(7);
  const std::vector<rl::Tensor> inputs = rl::tensors_in(arguments);
  const rl::Tensor expected =
      model.transform(inputs[0], inputs[1], {.key_padding_mask = inputs[2]});
  CHECK(allclose(frozen(inputs)[0], expected, 1e-4, 1e-5));
  CHECK_FALSE(allclose(model.transform(inputs[0], inputs[1]), expected, 1e-4, 1e-5));
}

TEST_CASE("a part can be replaced") {
  nn::TransformerEncoderLayer layer(small());
  const rl::Tensor x = rl::randn({2, 3, 16});
  layer.register_module("activation", std::make_shared<nn::Identity>());
  CHECK(equal(layer.feed_forward_block(x), (*layer.part("linear2"))((*layer.part("linear1"))(x))));
  CHECK(layer.part<nn::MultiheadAttention>("self_attn")->num_heads == 2);
}

TEST_CASE("wrong keywords are refused") {
  nn::TransformerEncoderLayer layer(small());
  const rl::Tensor x = rl::zeros({2, 3, 16});
  CHECK_THROWS_WITH_AS(layer.call({x, nn::keywords({{"mask", x}})}),
                       Contains("there is no argument 'mask'"), rl::Error);
  CHECK_THROWS_WITH_AS(layer.call({x, nn::keywords({{"src", x}})}), Contains("src is given twice"),
                       rl::Error);
}

}  // namespace
