#pragma once

#include <memory>
#include <span>

#include "rushlight/graph.h"

namespace rushlight {

/// A graph made fast: norms are folded, activations fused, weights packed and buffers planned. It
/// never changes, so any number of threads may run it, and copies share it.
class FrozenModel {
 public:
  explicit FrozenModel(Graph graph, Device device = {});

  Device device() const;

  /// For a model with one input and one output.
  Tensor operator()(const Tensor& input) const;
  /// Returns the outputs in the order of the forward pass's result.
  std::vector<Tensor> operator()(Inputs inputs) const;

  // These two write to the caller's memory, which is row-major and does not overlap the inputs.
  // Once a batch size has run on the CPU, they allocate nothing.

  /// For one float32 input and output, in the host's memory wherever the model runs. The batch size
  /// follows from the length of the input.
  void run(std::span<const float> input, std::span<float> output) const;
  /// The arrays have exactly the types below. Array::borrow() wraps any memory.
  void run(std::span<const Array> inputs, std::span<const Array> outputs) const;

  std::vector<TensorType> input_types(Index batch) const;
  std::vector<TensorType> output_types(Index batch) const;
  const std::vector<std::string>& classes() const;
  const std::optional<Preparation>& preparation() const;

 private:
  class Runner;
  std::shared_ptr<const Runner> runner_;
};

/// On the module's device.
FrozenModel freeze(nn::Module& module, const Tensor& example);

}  // namespace rushlight
