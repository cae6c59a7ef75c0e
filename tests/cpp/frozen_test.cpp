// Files and frozen models, as a C++ program uses them.
#include <doctest.h>

#include <atomic>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "rushlight/rushlight.h"

namespace {
std::atomic<long> allocations = 0;
}

// The library takes memory in two ways: through these, and through its pool, which counts too.
void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  std::free(block);
}

namespace {

namespace rl = rushlight;
namespace nn = rushlight::nn;
using doctest::Contains;

struct Network : nn::Sequential {
  Network() {
    add<nn::Conv2d>(3, 24, 3, nn::ConvOptions{.padding = 1});
    add<nn::BatchNorm2d>(24);
    add<nn::ReLU>();
    add<nn::MaxPool2d>(nn::PoolOptions{.kernel = 2});
    add<nn::Conv2d>(24, 8, 3);
    add<nn::GroupNorm>(2, 8);
    add<nn::Flatten>();
    add<nn::Dropout>(0.25);
    add<nn::Linear>(8 * 14 * 14, 5);
    add<nn::Softmax>(1);
    optimizer = attach("optimizer", std::make_shared<rl::optim::Adam>(parameters()));
    schedule = attach("schedule", std::make_shared<rl::optim::CosineAnnealingLR>(*optimizer, 6));
  }

  void train_for(int steps) {
    for (int step = 0; step < steps; ++step) {
      optimizer->zero_grad();
      nn::mse_loss((*this)(rl::randn({4, 3, 32, 32})), rl::rand({4, 5})).backward();
      optimizer->step();
      schedule->step();
    }
  }

  std::shared_ptr<rl::optim::Optimizer> optimizer;
  std::shared_ptr<rl::optim::LRScheduler> schedule;
};

rl::Source bytes_of(const std::ostringstream& file) {
  return std::as_bytes(std::span(file.view()));
}

long allocations_so_far() { return allocations + rl::memory_stats().system_allocations; }

TEST_CASE("a saved model gives the same bits") {
  Network trained;
  trained.train_for(2);
  const rl::Tensor x = rl::randn({6, 3, 32, 32});
  std::ostringstream file;
  trained.save(&file, x);
  CHECK(trained.training);

  Network loaded;
  loaded.load(bytes_of(file));
  trained.eval();
  loaded.eval();
  CHECK(have_same_bits(loaded(x), trained(x)));
  const rl::Tensor frozen = rl::load_model(bytes_of(file))(x);
  CHECK(have_same_bits(frozen, rl::freeze(trained, x)(x)));
  CHECK((norm(frozen - trained(x)) / norm(frozen)).item().real() < 1e-5);
}

TEST_CASE("a flipped bit is noticed") {
  rl::nn::Linear layer(2, 3);
  std::ostringstream file;
  layer.save(&file, rl::zeros({1, 2}));
  std::string bytes = file.str();
  bytes.back() ^= 1;
  const rl::Source damaged = std::as_bytes(std::span(bytes));
  CHECK_THROWS_WITH_AS(rl::load_model(damaged), Contains("checksum"), rl::Error);
  CHECK_THROWS_WITH_AS(layer.load(damaged), Contains("checksum"), rl::Error);
}

TEST_CASE("training resumes exactly") {
  Network whole;
  whole.train_for(3);
  std::ostringstream file;
  whole.save(&file);
  whole.train_for(3);

  Network resumed;
  resumed.load(bytes_of(file));
  resumed.train_for(3);
  CHECK(std::ranges::equal(whole.parameters(), resumed.parameters(), rl::have_same_bits));
}

TEST_CASE("a warm run allocates nothing") {
  Network network;
  const rl::FrozenModel model = rl::freeze(network, rl::zeros({1, 3, 32, 32}));
  for (const rl::Index batch : {1, 7, 64}) {
    const rl::Tensor x = rl::randn({batch, 3, 32, 32});
    const std::vector<float> input = x.to_vector<float>();
    std::vector<float> output(batch * 5);
    const std::array inputs{x.array()};
    const std::array outputs{rl::Array::empty({batch, 5})};
    const auto run_both_ways = [&] {
      for (int round = 0; round < 50; ++round) {
        model.run(input, output);
        model.run(inputs, outputs);
      }
    };
    run_both_ways();
    const long before = allocations_so_far();
    run_both_ways();
    const long after = allocations_so_far();
    CHECK(after == before);
    CHECK(output == model(x).to_vector<float>());
    CHECK(have_same_bits(rl::Tensor(outputs[0]), model(x)));
    CHECK(allocations_so_far() > after);  // the count does see those
  }
}

TEST_CASE("threads share a model") {
  Network network;
  const rl::Tensor x = rl::randn({9, 3, 32, 32});
  const rl::FrozenModel model = rl::freeze(network, x);
  const rl::FrozenModel twin = rl::freeze(network, x);
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  for (rl::Index batch = 1; batch < 9; ++batch) {
    const rl::Tensor part = narrow(x, 0, 0, batch);
    threads.emplace_back([&, part, expected = twin(part)] {
      for (int round = 0; round < 30; ++round)
        wrong += have_same_bits(model(part), expected) ? 0 : 1;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
}

TEST_CASE("wrong buffers are refused") {
  nn::Linear layer(4, 4);
  const rl::FrozenModel model = rl::freeze(layer, rl::zeros({1, 4}));
  std::vector<float> memory(20);
  const std::span<float> all(memory);
  CHECK_THROWS_WITH_AS(model.run(all.first(8), all.last(7)),
                       Contains("got 8 values and room for 7"), rl::Error);
  CHECK_THROWS_WITH_AS(model.run(all.first(9), all.last(8)),
                       Contains("got 9 values and room for 8"), rl::Error);
  CHECK_THROWS_WITH_AS(model.run(all.first(12), all.last(12)),
                       Contains("overlaps an input or another output"), rl::Error);
}

TEST_CASE("several inputs and outputs") {
  const auto forward = [](rl::Inputs x) { return rl::Value::List{x[0] + x[1], argmax(x[0], 1)}; };
  const rl::FrozenModel model(rl::trace(forward, std::array{rl::zeros({2, 3}), rl::zeros({2, 1})}));
  const std::vector<rl::Tensor> results =
      model(std::array{rl::tensor<float>({1, 3}, {1, 5, 2}), rl::ones({1, 1})});
  CHECK(results[0].to_vector<float>() == std::vector<float>{2, 6, 3});
  CHECK(results[1].item().integer() == 1);
}

/// Whatever it calls itself, an op of the user's own has no place in a graph.
TEST_CASE("an op of your own is refused") {
  struct Shift final : rl::Op {
    explicit Shift(std::string_view title) : called(title) {}
    std::string_view name() const override { return called; }
    rl::Array forward(rl::ForwardCall& call) const override {
      return (rl::Tensor(call.input(0)) + 1).array();
    }
    std::string_view called;
  };
  for (const std::string_view name : {"shift", "relu"}) {
    const auto forward = [&](rl::Inputs x) { return rl::apply_op<Shift>({x[0]}, name); };
    CHECK_THROWS_WITH_AS(rl::trace(forward, std::array{rl::zeros({2, 3})}), Contains("freeze: "),
                         rl::Error);
  }
}

TEST_CASE("a step with state allocates nothing") {
  const auto step = [](rl::Inputs inputs) {
    const rl::Tensor &x = inputs[0], &cache = inputs[1], &position = inputs[2];
    rl::put_(cache, {&position, 1}, true, x);
    rl::add_(position, 1);
    return rl::sum(cache);
  };
  const std::vector example{rl::ones({1, 4}), rl::zeros({16, 4}), rl::zeros({1}, rl::DType::Int64)};
  std::ostringstream file;
  rl::save_graph(rl::trace(step, example, {.dynamic_batch = false, .state = {1, 2}}), &file);
  const rl::FrozenModel model = rl::load_model(bytes_of(file));

  const rl::Tensor total = rl::zeros({});
  const std::array inputs{example[0].array(), example[1].array(), example[2].array()};
  model.run(inputs, {&total.array(), 1});
  const long before = allocations_so_far();
  for (int more = 0; more < 9; ++more) model.run(inputs, {&total.array(), 1});
  CHECK(allocations_so_far() == before);
  CHECK(total.to_vector<float>()[0] == 40);
}

TEST_CASE("a streamed LSTM allocates nothing") {
  nn::LSTM lstm(3, 32, {.num_layers = 2});
  const rl::Tensor x = rl::randn({1, 1, 3}), output = rl::zeros({1, 1, 32});
  const rl::Tensor h = rl::zeros({2, 1, 32}), c = clone(h);
  const rl::FrozenModel model = rl::freeze_call(
      lstm, {x, rl::tuple_of(h, c)}, {.dynamic_batch = false, .state = {1, 2}, .state_from = {1}});

  const std::array inputs{x.array(), h.array(), c.array()};
  model.run(inputs, {&output.array(), 1});
  const long before = allocations_so_far();
  for (int more = 0; more < 9; ++more) model.run(inputs, {&output.array(), 1});
  CHECK(allocations_so_far() == before);
  CHECK(allclose(output, narrow(lstm.run(expand(x, {10, 1, 3})).output, 0, 9, 1), 0, 1e-6));
}

}  // namespace
