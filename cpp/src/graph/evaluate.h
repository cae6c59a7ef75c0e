#pragma once

#include "rushlight/graph.h"

namespace rushlight {

class Lifetimes;

/// Applies a graph's ops in order, and lets go of each value after its last use. The numbers of the
/// nodes must be valid.
class Evaluation {
 public:
  Evaluation() = default;
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  virtual ~Evaluation() = default;

  /// Returns the outputs.
  std::vector<Tensor> run(const Graph& graph, const Sizes& sizes, Device device);

 private:
  virtual Tensor input(Index number, const TensorType& type) = 0;
  virtual Tensor constant(const Tensor& value) = 0;
  /// Whether that memory may be written once no later node needs its values.
  virtual bool may_overwrite(const Array& /*value*/) const { return false; }
  virtual void observe(const Tensor& /*value*/) {}

  /// Of one node. The first is its value.
  using Results = std::vector<Tensor>;
  Results results_of(const Graph& graph, Index number, const Sizes& sizes, Device device,
                     const std::vector<Results>& values, const Lifetimes& lifetimes);
};

/// Of an "input".
TensorType type_from(const Record& attributes);

/// Op by op, as the forward pass itself would.
std::vector<Tensor> evaluate(const Graph& graph, Inputs inputs, const Sizes& sizes);

/// As "batch size 3, time = 7", for errors.
std::string describe_sizes(SizeFormula::Names names, const Sizes& sizes);

/// Drops the nodes that no output needs, except the inputs.
void prune(Graph& graph);

}  // namespace rushlight
