// C++ sees PyTorch's strides too, in whichever order it asks for them and for the address.
#include <doctest.h>

#include <future>
#include <numeric>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;

rl::Dims image_shape() { return {4, 3, 16, 16}; }

std::vector<float> numbers() {
  std::vector<float> values(image_shape().product());
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

/// Those numbers, from a kernel that writes channels-last.
rl::Tensor pooled() {
  return rl::nn::max_pool2d(rl::tensor(image_shape(), numbers()), {.kernel = 1});
}

TEST_CASE("an array stays an alias when the host is given the memory") {
  const rl::Tensor h = pooled();
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the copy is what is tested
  const rl::Array earlier = h.array();
  CHECK(earlier.is_contiguous());
  auto* values = static_cast<float*>(h.host_data());
  CHECK(std::vector(values, values + h.numel()) == numbers());
  values[earlier.strides()[1]] = -1;
  CHECK(rl::Tensor(earlier).to_vector<float>()[256] == -1);
}

class FirstChannel final : public rl::Op {
 public:
  std::string_view name() const override { return "first_channel"; }
  rl::Array forward(rl::ForwardCall& call) const override { return call.input(0).sliced(1, 0, 1); }
};

TEST_CASE("a user's op can return a view") {
  const rl::Tensor h = pooled();
  const rl::Tensor channel = rl::apply_op<FirstChannel>({h});
  CHECK(channel.array().strides() == h.array().strides());
  copy_(flatten(h), 5.0);
  CHECK(amin(channel).item().real() == 5);
}

TEST_CASE("threads read one result") {
  for (int round = 0; round < 50; ++round) {
    const rl::Tensor h = pooled();
    auto flat = std::async(std::launch::async, [&] { return flatten(h).to_vector<float>(); });
    auto doubled = std::async(std::launch::async, [&] { return (h + h).to_vector<float>(); });
    CHECK(static_cast<const float*>(h.host_data())[257] == 257);
    CHECK(flat.get() == numbers());
    CHECK(doubled.get()[257] == 2 * 257);
  }
}

}  // namespace
