// Frozen models whose sizes vary, as a C++ program makes and runs them.
#include <doctest.h>

#include <cmath>
#include <sstream>
#include <thread>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;
namespace nn = rushlight::nn;
using doctest::Contains;

bool is_close(const rl::Tensor& result, const rl::Tensor& expected) {
  return result.shape() == expected.shape() &&
         (norm(result - expected) / norm(expected)).item().real() < 1e-5;
}

rl::FrozenModel frozen(rl::Tensor (*forward)(const rl::Tensor&), const rl::Tensor& example,
                       const rl::TraceOptions& options = {}) {
  return rl::FrozenModel(
      rl::trace([&](rl::Inputs x) { return forward(x[0]); }, {&example, 1}, options));
}

TEST_CASE("a pass that reads no size takes any picture") {
  nn::Sequential network;
  network.add<nn::Conv2d>(3, 32, 3, nn::ConvOptions{.stride = 2, .padding = 1});
  network.add<nn::ReLU>();
  network.add<nn::Flatten>();
  std::ostringstream file;
  network.save(&file, rl::zeros({1, 3, 8, 8}), {{0, "batch"}, {2, "height"}, {3, "width"}});
  const rl::FrozenModel model = rl::load_model(std::as_bytes(std::span(file.view())));
  CHECK(model.requirements().empty());
  CHECK(model.dim_names() == std::vector<std::string>{"batch", "height", "width"});
  CHECK(model.output_types({2, 5, 9})[0].shape == rl::Dims{2, rl::Index{32} * 3 * 5});
  for (const rl::Dims& shape : {rl::Dims{1, 3, 1, 1}, {2, 3, 37, 5}, {5, 3, 8, 64}}) {
    const rl::Tensor x = rl::randn(shape);
    CHECK(is_close(model(x), network(x)));
  }
  CHECK_THROWS_WITH_AS(model.input_types(4), Contains("needs a size for each"), rl::Error);
}

TEST_CASE("a size that the pass reads is checked, and the others stay free") {
  const auto forward = [](const rl::Tensor& x) {
    const rl::Index length = x.size(1);
    const rl::Tensor scores = matmul(x, transpose(x, 1, 2)) / std::sqrt(length);
    return nn::softmax(scores + rl::arange(0, length, 1), -1) * (length == 7 ? 2 : 1);
  };
  rl::TraceOptions options;
  options.dynamic_dims = {{{0, "batch"}, {1, "time"}}};
  options.check_sizes["time"] = {1, 2, 3, 6, 7, 8, 100};
  const rl::FrozenModel model = frozen(forward, rl::randn({2, 4, 3}), options);
  CHECK(model.requirements() == std::vector<std::string>{"time is one of 1 to 4, 6, 8, 100"});
  for (const rl::Dims& shape : {rl::Dims{1, 1, 3}, {3000, 2, 3}, {2, 100, 3}}) {
    const rl::Tensor x = rl::randn(shape);
    CHECK(is_close(model(x), forward(x)));
  }
  CHECK_THROWS_WITH_AS(model(rl::zeros({2, 7, 3})), Contains("time = 7. It takes"), rl::Error);
}

TEST_CASE("a pass that reads the batch size takes many") {
  const auto forward = [](const rl::Tensor& x) {
    return reshape(x, {x.shape()[0], -1}) * (x.size(0) == 600 ? 2 : 1);
  };
  const rl::FrozenModel model = frozen(forward, rl::zeros({1, 2, 2}));
  for (const rl::Index batch : {1, 599, 1000, 10'000})
    CHECK(model.output_types(batch)[0].shape == rl::Dims{batch, 4});
  CHECK_THROWS_WITH_AS(model.output_types(600), Contains("1 to 599, 601 to 1024"), rl::Error);
}

TEST_CASE("one dynamic size follows from the length of a span") {
  nn::Linear layer(2, 1);
  const rl::FrozenModel model = rl::freeze(layer, rl::zeros({1, 4, 2}), {{1, "time"}});
  const rl::Tensor x = rl::randn({1, 9, 2});
  std::vector<float> output(9);
  model.run(x.to_vector<float>(), output);
  CHECK(output == model(x).to_vector<float>());
}

TEST_CASE("a transformer from Python runs at any of its lengths") {
  const rl::FrozenModel model = rl::load_model(RUSHLIGHT_FIXTURES "/transformer-v2.safetensors");
  const rl::Value cases = rl::load(RUSHLIGHT_FIXTURES "/sizes-v2.safetensors");
  for (const rl::Value& pair : cases.at<rl::Value::List>("transformer")) {
    const auto tensors = rl::items_of<rl::Tensor>(pair, "an input and its output");
    CHECK(is_close(model(tensors[0]), tensors[1]));
  }
  CHECK_THROWS_WITH_AS(model.output_types({1, 41}), Contains("time <= 40"), rl::Error);
}

TEST_CASE("the last thread to let go of evaluation mode restores each part") {
  nn::Sequential model;
  const auto first = model.add<nn::Dropout>(0.5), second = model.add<nn::Dropout>(0.5);
  second->eval();
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int round = 0; round < 200; ++round) {
        const nn::EvaluationMode mode(model);
        wrong += first->training ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
  CHECK((model.training && first->training && !second->training));
}

}  // namespace
