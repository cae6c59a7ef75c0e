// An op of the user's own that has several results.
#include <doctest.h>

#include <cmath>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;
using doctest::Approx;

/// sin(x), whether x is positive, and cos(x). Each gradient needs the other result.
class SineAndCosine final : public rl::Op {
 public:
  std::string_view name() const override { return "sincos"; }

  rl::Array forward(rl::ForwardCall& call) const override {
    const rl::Tensor x(call.input(0));
    const rl::Array sine = rl::sin(x).array(), cosine = rl::cos(x).array();
    call.add_result(rl::gt(x, 0).array());
    call.add_result(cosine);
    call.keep({sine, cosine});
    return sine;
  }

  void backward_on_tensors(rl::TensorBackwardCall& call) const override {
    if (const rl::Tensor g = call.gradient_of(0); g.defined())
      call.give(0, g * call.as_result(call.kept(1), 2));
    if (const rl::Tensor g = call.gradient_of(2); g.defined())
      call.give(0, -g * call.as_result(call.kept(0), 0));
  }
};

struct Angle {
  std::vector<rl::Tensor> results() const {
    return rl::apply_op_for_all(std::make_shared<SineAndCosine>(), {&x, 1});
  }
  static double value_of(const rl::Tensor& tensor) { return tensor.to_vector<double>()[0]; }

  rl::Tensor x = rl::full({1}, 0.5).set_requires_grad(true);
};

TEST_CASE_FIXTURE(Angle, "each floating result passes its gradient on") {
  const std::vector<rl::Tensor> all = results();
  CHECK(!all[1].requires_grad());
  (2 * all[0] + 3 * all[2] + all[2]).backward();
  CHECK(value_of(x.grad()) == Approx(2 * std::cos(0.5) - 4 * std::sin(0.5)));
}

TEST_CASE_FIXTURE(Angle, "a result that is gone still has derivatives of any order") {
  rl::Tensor derivative = results()[2];
  for (const double expected : {-std::sin(0.5), -std::cos(0.5), std::sin(0.5)}) {
    derivative = rl::autograd::grad({derivative}, {x}, {}, {}, true)[0];
    CHECK(value_of(derivative) == Approx(expected));
  }
}

TEST_CASE_FIXTURE(Angle, "a hook belongs to one result") {
  const std::vector<rl::Tensor> all = results();
  all[2].register_hook([](const rl::Tensor& gradient) { return gradient * 10; });
  (all[0] + all[2]).backward();
  CHECK(value_of(x.grad()) == Approx(std::cos(0.5) - 10 * std::sin(0.5)));
}

TEST_CASE_FIXTURE(Angle, "a kept result may not be overwritten") {
  const std::vector<rl::Tensor> all = results();
  rl::mul_(all[2], 2);
  CHECK_THROWS_WITH_AS(all[0].backward(), doctest::Contains("overwritten in place"), rl::Error);
}

}  // namespace
