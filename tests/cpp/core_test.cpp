// What only C++ can show: the core works without Python, and its system layer reads quotas rightly.
#include <doctest.h>

#include <fstream>
#include <random>

#include "core/system.h"
#include "rushlight/rushlight.h"

namespace {

namespace fs = std::filesystem;
namespace rl = rushlight;
using doctest::Contains;

TEST_CASE("learns exclusive or") {
  rl::manual_seed(0);
  rl::nn::Sequential model;
  model.add<rl::nn::Linear>(2, 16);
  model.add<rl::nn::Tanh>();
  model.add<rl::nn::Linear>(16, 2);
  const rl::Tensor inputs = rl::tensor<float>({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1});
  const std::vector<rl::Index> labels{0, 1, 1, 0};

  rl::optim::Adam optimizer(model.parameters(), {.lr = 0.05});
  for (int step = 0; step < 200; ++step) {
    optimizer.zero_grad();
    rl::nn::cross_entropy(model(inputs), rl::tensor({4}, labels)).backward();
    optimizer.step();
  }
  CHECK(argmax(model(inputs), 1).to_vector<rl::Index>() == labels);
}

TEST_CASE("errors name the layer") {
  rl::nn::Sequential model;
  model.add<rl::nn::Sequential>()->add<rl::nn::Linear>(3, 2);
  const rl::Tensor x = rl::zeros({1, 4});
  CHECK_THROWS_WITH_AS(model(x), Contains("linear: input has 4 features"), rl::Error);
  CHECK_THROWS_WITH_AS(model(x), Contains("(in layer 0.0)"), rl::Error);
}

/// 2 x, with a gradient on arrays alone.
class Twice final : public rl::Op {
 public:
  std::string_view name() const override { return "twice"; }
  rl::Array forward(rl::ForwardCall& call) const override { return twice(call.input(0)); }
  void backward(rl::BackwardCall& call) const override { call.give(0, twice(call.gradient())); }

 private:
  static rl::Array twice(const rl::Array& x) { return (rl::Tensor(x) * 2).array(); }
};

/// x^3, with a gradient on tensors alone.
class Cube final : public rl::Op {
 public:
  std::string_view name() const override { return "cube"; }

  rl::Array forward(rl::ForwardCall& call) const override {
    call.keep({call.input(0)});
    return rl::pow(rl::Tensor(call.input(0)), 3).array();
  }

  void backward_on_tensors(rl::TensorBackwardCall& call) const override {
    call.give(0, 3 * square(call.as_input(0, call.kept(0))) * call.gradient());
  }
};

TEST_CASE("second derivatives need a gradient on tensors") {
  const rl::Tensor x = rl::Tensor::parameter(rl::full({}, 5.0));
  const rl::Tensor slope = rl::autograd::grad({rl::apply_op<Cube>({x})}, {x}, {}, {}, true)[0];
  CHECK(slope.item().real() == 75);
  CHECK(rl::autograd::grad({slope}, {x})[0].item().real() == 30);
  CHECK(rl::autograd::grad({rl::apply_op<Cube>({x})}, {x})[0].item().real() == 75);
  CHECK_THROWS_WITH_AS(rl::apply_op<Twice>({x}).backward({}, {}, true),
                       Contains("twice: create_graph needs"), rl::Error);
}

TEST_CASE("a hook replaces a gradient until it is removed") {
  const rl::Tensor x = rl::Tensor::parameter(rl::ones({}));
  rl::RemovableHandle handle =
      x.register_hook([](const rl::Tensor& gradient) { return gradient * 10; });
  (x * 2).backward();
  handle.remove();
  (x * 2).backward();
  CHECK(x.grad().item().real() == 22);
}

std::optional<int> quota_of(std::initializer_list<std::pair<const char*, const char*>> files) {
  const fs::path root = fs::temp_directory_path() / rl::text("rushlight-", std::random_device()());
  for (const auto& [name, contents] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << contents;
  }
  const std::optional<int> quota = rl::system::cpu_quota(root);
  fs::remove_all(root);
  return quota;
}

TEST_CASE("reads container quotas") {
  constexpr const char* kGroups = "proc/self/cgroup";
  CHECK(quota_of({{kGroups, "0::/\n"}, {"sys/fs/cgroup/cpu.max", "200000 100000\n"}}) == 2);
  CHECK(quota_of({{kGroups, "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}) == std::nullopt);
  CHECK(quota_of({{kGroups, "0::/pod/job\n"},
                  {"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"},
                  {"sys/fs/cgroup/pod/job/cpu.max", "800000 100000\n"}}) == 2);
  CHECK(quota_of({{kGroups, "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n"},
                  {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n"},
                  {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) == 3);
}

}  // namespace
