#pragma once

#include <memory>
#include <span>

#include "rushlight/graph.h"

namespace rushlight {

/// A graph made fast: norms are folded, activations fused, weights packed and buffers planned. It
/// never changes, so any number of threads may run it, and copies share it. Inputs that were traced
/// as `state` are updated in place. They must be row-major, and overlap nothing else.
class FrozenModel {
 public:
  explicit FrozenModel(Graph graph, Device device = {});

  Device device() const;

  /// For a model with one input and one output.
  Tensor operator()(const Tensor& input) const;
  /// Returns the outputs in the order of the forward pass's result.
  std::vector<Tensor> operator()(Inputs inputs) const;

  // These two write to the caller's memory, which is row-major and does not overlap the inputs.
  // Once the same sizes have run on the CPU, they allocate nothing.

  /// For one float32 input and output, in the host's memory wherever the model runs. The input may
  /// have one dynamic dimension, whose size follows from its length.
  void run(std::span<const float> input, std::span<float> output) const;
  /// The arrays have exactly the types below. Array::borrow() wraps any memory.
  void run(std::span<const Array> inputs, std::span<const Array> outputs) const;

  /// These fail for sizes that the model does not take.
  std::vector<TensorType> input_types(const Sizes& sizes) const;
  std::vector<TensorType> output_types(const Sizes& sizes) const;
  /// For a model with at most one dynamic dimension.
  std::vector<TensorType> input_types(Index batch) const;
  std::vector<TensorType> output_types(Index batch) const;
  /// The names of the dynamic dimensions, and what their sizes must meet, such as "time <= 64".
  std::vector<std::string> dim_names() const;
  std::vector<std::string> requirements() const;
  const std::vector<std::string>& classes() const;
  const std::optional<Preparation>& preparation() const;

 private:
  class Runner;
  std::shared_ptr<const Runner> runner_;
};

/// On the module's device. Without `dynamic_dims`, the first dimension is the batch.
FrozenModel freeze(nn::Module& module, const Tensor& example, const DynamicDims& dynamic_dims = {});

}  // namespace rushlight
