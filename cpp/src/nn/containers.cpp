#include "rushlight/nn/containers.h"

#include <utility>

#include "rushlight/classic.h"

namespace rushlight::nn {
namespace {

Norm* as_norm(Module& module) {
  return module.exactly<Norm, BatchNorm1d, BatchNorm2d, GroupNorm, classic::BN, classic::GN>();
}

/// The slope below zero, if the module is a ReLU or a leaky one.
std::optional<double> slope_of(Module& module) {
  if (module.exactly<ReLU, classic::RELU>() != nullptr) return 0;
  if (const auto* leaky = module.exactly<LeakyReLU, classic::LEAKY_RELU>())
    return leaky->negative_slope;
  return std::nullopt;
}

}  // namespace

Sequential::Sequential(const std::vector<std::shared_ptr<Module>>& modules) {
  for (const auto& module : modules) append(module);
}

void Sequential::append(std::shared_ptr<Module> module) {
  std::size_t number = children_.size();
  const auto taken = [&](const auto& child) { return child.first == std::to_string(number); };
  while (std::ranges::any_of(children_, taken)) ++number;
  register_module(std::to_string(number), std::move(module));
}

void Sequential::set_layers(const Named<std::shared_ptr<Module>>& layers) {
  // The earlier layers are freed last, since that can run any code.
  const auto earlier = std::exchange(children_, {});
  for (const auto& [name, layer] : layers) register_module(name, layer);
}

Tensor Sequential::forward(const Tensor& input) {
  Tensor x = input;
  for (std::size_t i = 0; i < children_.size(); ++i) {
    const std::shared_ptr<Module> layer = children_[i].second;
    Norm* norm = i + 1 < children_.size() ? as_norm(*layer) : nullptr;
    if (const auto slope = norm != nullptr ? slope_of(*children_[i + 1].second) : std::nullopt) {
      const Running running(*layer);
      x = norm->normalize(x, *slope);
      ++i;
    } else {
      x = (*layer)(x);
    }
  }
  return x;
}

}  // namespace rushlight::nn
