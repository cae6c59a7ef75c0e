#pragma once

#include "rushlight/nn/module.h"

namespace rushlight::nn {

/// Runs its children in order. Nobody can see the values between them, so it fuses some.
class Sequential : public Module {
 public:
  Sequential() = default;
  explicit Sequential(const std::vector<std::shared_ptr<Module>>& modules);

  /// Children are named "0", "1", ...
  void append(std::shared_ptr<Module> module);

  template <class Layer, class... Arguments>
  std::shared_ptr<Layer> add(Arguments&&... arguments) {
    auto layer = std::make_shared<Layer>(std::forward<Arguments>(arguments)...);
    append(layer);
    return layer;
  }

  Tensor forward(const Tensor& input) override;
  /// Runs the layer at `next`, with any that fuse with it, and moves `next` past them.
  Tensor advance(const Tensor& x, std::size_t& next);

  /// In order, with a module that is used twice listed twice.
  const Named<std::shared_ptr<Module>>& layers() const { return children_; }
  void set_layers(const Named<std::shared_ptr<Module>>& layers);
};

}  // namespace rushlight::nn
