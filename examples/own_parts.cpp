// An op, a layer, a loss and an optimizer of your own, in C++, fit a curve together.
#include <rushlight/rushlight.h>

#include <iostream>

namespace rl = rushlight;

namespace {

/// x / (1 + |x|). Ops see arrays; wrapping one in a Tensor gives it no history.
class Softsign final : public rl::Op {
 public:
  std::string_view name() const override { return "softsign"; }

  rl::Array forward(rl::ForwardCall& call) const override {
    const rl::Tensor x(call.input(0));
    call.keep_result();
    return (x / (1 + abs(x))).array();
  }

  void backward_on_tensors(rl::TensorBackwardCall& call) const override {
    const rl::Tensor y = call.as_result(call.kept(0));
    call.give(0, call.gradient() * square(1 - abs(y)));
  }
};

class ScaledSoftsign : public rl::nn::Module {
 public:
  ScaledSoftsign() { register_parameter("gain", gain_); }
  rl::Tensor forward(const rl::Tensor& input) override {
    return gain_ * rl::apply_op<Softsign>({input});
  }

 private:
  rl::Tensor gain_ = rl::Tensor::parameter(rl::ones({}));
};

class CauchyLoss : public rl::nn::Loss {
 public:
  CauchyLoss() : Loss(rl::nn::Reduce::Mean) {}
  rl::Tensor operator()(const rl::Tensor& input, const rl::Tensor& target) const override {
    return mean(log1p(square(input - target)));
  }
};

class SignDescent : public rl::optim::Optimizer {
 public:
  SignDescent(std::vector<rl::Tensor> parameters, double lr) : Optimizer({{"lr", lr}}) {
    adopt(std::move(parameters));
  }

  void step() override {
    const rl::NoGrad no_grad;
    for (const auto& group : param_groups()) {
      for (const rl::Tensor& parameter : group->tensors("params")) {
        sub_(parameter, group->number("lr") * sign(parameter.grad()));
      }
    }
  }
};

}  // namespace

int main() try {
  constexpr int kSteps = 5000;
  rl::manual_seed(0);
  rl::nn::Sequential model;
  model.add<rl::classic::FC>(1, 32);
  model.add<rl::classic::BIAS>(32);
  model.add<ScaledSoftsign>();
  model.add<rl::nn::Flatten>();
  model.add<rl::nn::Linear>(32, 1);

  const rl::Tensor x = reshape(rl::linspace(-3, 3, 100), {100, 1});
  const CauchyLoss criterion;
  SignDescent optimizer(model.parameters(), 0.01);
  rl::optim::CosineAnnealingLR schedule(optimizer, kSteps);
  for (int step = 0; step < kSteps; ++step) {
    optimizer.zero_grad();
    criterion(model(x), sin(x)).backward();
    optimizer.step();
    schedule.step();
  }

  const double loss = criterion(model(x), sin(x)).item().real();
  std::cout << "loss: " << loss << '\n';
  return loss < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
