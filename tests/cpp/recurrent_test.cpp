// Recurrent layers and packed sequences, as a C++ program uses them.
#include "rushlight/nn/recurrent.h"

#include <doctest.h>

#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace {

namespace rl = rushlight;
namespace nn = rushlight::nn;

TEST_CASE("each packed sequence gets what it would get alone") {
  const nn::LSTM lstm(3, 5, {.num_layers = 2, .bidirectional = true});
  const std::vector sequences{rl::randn({2, 3}), rl::randn({6, 3}), rl::randn({1, 3})};
  const auto [packed, state] = lstm.run(nn::pack_sequence(sequences, false));
  const std::vector<rl::Tensor> outputs = nn::unpack_sequence(packed);
  for (rl::Index i = 0; i < std::ssize(sequences); ++i) {
    const auto [output, own] = lstm.run(sequences[i]);
    CHECK(allclose(outputs[i], output, 0, 1e-6));
    CHECK(allclose(select(state.c, 1, i), own.c, 0, 1e-6));
  }
}

TEST_CASE("a cell takes the steps of its layer") {
  nn::GRU gru(3, 5);
  nn::GRUCell cell(3, 5);
  for (std::size_t i = 0; i < 4; ++i) cell.parameters()[i].set_data(gru.parameters()[i]);
  const rl::Tensor x = rl::randn({4, 2, 3});
  nn::RNNState state;
  for (const rl::Tensor& step : unbind(x)) state = cell.step(step, state);
  const auto [output, h] = rl::unpack<2>(gru.call({x}));
  CHECK(allclose(state.h, select(output, 0, -1), 0, 1e-6));
  CHECK(allclose(state.h, select(h, 0, 0), 0, 1e-6));
}

}  // namespace
