#pragma once

#include "graph/captured_pass.h"
#include "graph/forward_pass.h"

namespace rushlight {

/// One graph for several runs of a pass that took the same path. Its attributes are formulas, and
/// its conditions say at which sizes the pass takes that path.
class SizeFit {
 public:
  /// Fails with the reason if no formula explains a difference between the runs.
  SizeFit(std::span<const CapturedPass* const> runs, const InputDims& dims);

  /// Whether the graph, at the sizes of that run, is what the run did.
  bool stands_for(const CapturedPass& run) const;
  /// Without the nodes and attributes that only served the fit.
  Graph finished() &&;

  Graph graph;
  /// The dynamic dimensions that the pass had as plain numbers. No condition covers its use of
  /// them.
  std::set<Index> plain_dims;

 private:
  class Walk;

  const CapturedPass* first_;
  /// For each of its notes, whether all runs had the same numbers in it.
  std::vector<bool> is_steady_;
};

}  // namespace rushlight
