// What only C++ can show: the core works without Python, and its system layer reads quotas rightly.
#include <fstream>
#include <random>

#include "core/system.h"
#include "expect.h"
#include "rushlight/rushlight.h"

namespace {

namespace fs = std::filesystem;
namespace rl = rushlight;

void learns_exclusive_or() {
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
  expect(argmax(model(inputs), 1).to_vector<rl::Index>() == labels);
}

void errors_name_the_layer() {
  rl::nn::Sequential model;
  model.add<rl::nn::Sequential>()->add<rl::nn::Linear>(3, 2);
  const std::string message = error_of([&] { model(rl::zeros({1, 4})); });
  expect(message.starts_with("linear: input has 4 features") &&
         message.ends_with("(in layer 0.0)"));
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

void reads_container_quotas() {
  constexpr const char* kGroups = "proc/self/cgroup";
  expect(quota_of({{kGroups, "0::/\n"}, {"sys/fs/cgroup/cpu.max", "200000 100000\n"}}) == 2);
  expect(quota_of({{kGroups, "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}) ==
         std::nullopt);
  expect(quota_of({{kGroups, "0::/pod/job\n"},
                   {"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"},
                   {"sys/fs/cgroup/pod/job/cpu.max", "800000 100000\n"}}) == 2);
  expect(quota_of({{kGroups, "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) == 3);
}

}  // namespace

int main() {
  return run_tests({learns_exclusive_or, errors_name_the_layer, reads_container_quotas});
}
