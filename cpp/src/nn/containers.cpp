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
  auto earlier = std::exchange(children_, {});
  try {
    for (const auto& [name, layer] : layers) register_module(name, layer);
  } catch (const Error&) {
    children_.swap(earlier);
    throw;
  }
}

Tensor Sequential::forward(const Tensor& input) {
  Tensor x = input;
  for (std::size_t next = 0; next < children_.size();) x = advance(x, next);
  return x;
}

Tensor Sequential::advance(const Tensor& x, std::size_t& next) {
  const std::shared_ptr<Module> layer = children_.at(next++).second;
  Norm* norm = as_norm(*layer);
  const auto slope =
      norm != nullptr && next < children_.size() ? slope_of(*children_[next].second) : std::nullopt;
  if (!slope) return (*layer)(x);
  ++next;
  const Running running(*layer);
  return norm->normalize(x, *slope);
}

}  // namespace rushlight::nn
