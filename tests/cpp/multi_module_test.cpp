// Modules with several inputs and outputs.
#include <doctest.h>

#include <sstream>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;
namespace nn = rushlight::nn;
using doctest::Contains;

/// scores, (h, c) = tagger(x, (h, c)), as in docs/embedding.md.
struct Tagger : nn::MultiModule {
  rl::Value forward_all(const rl::Value::List& arguments) override {
    const auto [x, state] = nn::padded<2>("Tagger", arguments);
    const auto [h, c] = rl::unpack<2>(cell->call({x, state}));
    return rl::tuple_of((*head)(h), rl::tuple_of(h, c));
  }

  std::shared_ptr<nn::LSTMCell> cell =
      register_module("cell", std::make_shared<nn::LSTMCell>(3, 4));
  std::shared_ptr<nn::Linear> head = register_module("head", std::make_shared<nn::Linear>(4, 2));
};

rl::Value::List arguments_for(rl::Index batch) {
  return {rl::randn({batch, 3}), rl::tuple_of(rl::randn({batch, 4}), rl::randn({batch, 4}))};
}

bool are_close(const std::vector<rl::Tensor>& ours, const std::vector<rl::Tensor>& theirs) {
  return std::ranges::equal(ours, theirs, [](const rl::Tensor& a, const rl::Tensor& b) {
    return a.shape() == b.shape() && allclose(a, b, 1e-5, 1e-6);
  });
}

TEST_CASE("a state passes from one call to the next, with its gradient") {
  rl::manual_seed(0);
  Tagger tagger;
  const rl::Tensor first = rl::Tensor::parameter(rl::randn({5, 3}));
  const rl::Value state = tagger.call({first}).as<rl::Value::List>()[1];
  const auto [scores, h, c] = rl::unpack<3>(tagger.call({rl::randn({5, 3}), state}));
  CHECK(scores.shape() == rl::Dims{5, 2});
  sum(scores).backward();
  CHECK(norm(first.grad()).item().real() > 0);
}

TEST_CASE("a call is frozen and saved, and runs at other batch sizes") {
  rl::manual_seed(0);
  Tagger tagger;
  std::ostringstream file;
  tagger.save(&file, rl::trace_call(tagger, arguments_for(2)));
  for (const rl::FrozenModel& model : {rl::freeze_call(tagger, arguments_for(2)),
                                       rl::load_model(std::as_bytes(std::span(file.view())))}) {
    for (const rl::Index batch : {1, 7}) {
      const rl::Value::List arguments = arguments_for(batch);
      CHECK(are_close(model(rl::tensors_in(arguments)), rl::tensors_in(tagger.call(arguments))));
    }
  }
  CHECK(tagger.training);
}

TEST_CASE("call takes any module") {
  const rl::Tensor x = rl::tensor<float>({2}, {-1, 3});
  CHECK(equal(nn::ReLU().call({x}).as<rl::Tensor>(), relu(x)));
  CHECK(nn::MSELoss().call({x, rl::zeros({2})}).as<rl::Tensor>().item().real() == 5);
}

TEST_CASE("wrong calls are refused, in the name of the layer") {
  Tagger tagger;
  const rl::Tensor x = rl::zeros({1, 3});
  CHECK_THROWS_WITH_AS(tagger(x), Contains("must be run by call()"), rl::Error);
  CHECK_THROWS_WITH_AS(tagger.call({x, x, x}), Contains("at most 2 arguments"), rl::Error);
  CHECK_THROWS_WITH_AS(tagger.call({x, x}),
                       "expected 2 tensors for the state, but found 1 (in layer cell)", rl::Error);
  CHECK_THROWS_WITH_AS(tagger.head->call({x, x}), Contains("takes one tensor"), rl::Error);
}

}  // namespace
