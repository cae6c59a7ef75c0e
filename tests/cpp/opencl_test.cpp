// The first OpenCL device, as a C++ program uses it. Without one, this fails.
#include <doctest.h>

#include <cmath>
#include <sstream>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;
namespace nn = rushlight::nn;

TEST_CASE("a model trains there and runs anywhere") {
  const rl::Device device("opencl");
  rl::manual_seed(0);
  nn::Sequential model;
  model.add<nn::Linear>(16, 32);
  model.add<nn::Tanh>();
  model.add<nn::Linear>(32, 16);
  model.to(device);
  rl::optim::Adam optimizer(model.parameters(), {.lr = 0.01});
  const rl::Tensor x = to(rl::randn({32, 16}), device);
  for (int step = 0; step < 200; ++step) {
    optimizer.zero_grad();
    nn::mse_loss(model(x), x).backward();
    optimizer.step();
  }
  CHECK(rl::device_activity(device).waits == 0);
  CHECK(nn::mse_loss(model(x), x).item().real() < 0.01);

  std::ostringstream file;
  model.save(&file, x);
  const std::vector<float> input = x.to_vector<float>();
  const std::vector<float> expected = model(x).to_vector<float>();
  for (const rl::Device place : {device, rl::Device()}) {
    const rl::FrozenModel frozen = rl::load_model(std::as_bytes(std::span(file.view())), place);
    std::vector<float> output(expected.size());
    frozen.run(input, output);
    CHECK(frozen.device() == place);
    CHECK(std::ranges::equal(output, expected,
                             [](float a, float b) { return std::abs(a - b) < 1e-5; }));
  }
}

}  // namespace
