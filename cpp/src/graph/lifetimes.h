// When a graph's values are last needed, and so whose memory an op may write.
#pragma once

#include "rushlight/graph.h"

namespace rushlight {

class Lifetimes {
 public:
  /// The graph must outlive this. Nodes that no output needs may count as users, or not.
  Lifetimes(const Graph& graph, bool count_unused_nodes);

  /// The last node that takes this value: -1 for none, and past the end for an output.
  Index last_use(Index value) const { return last_[value]; }

  /// Whether no node after this one needs what lies in its first operand's elements. `values` are
  /// the results of the nodes so far, or empty once they are not needed.
  bool owns_first(Index number, const Sizes& sizes,
                  const std::vector<std::vector<Tensor>>& values) const;

 private:
  /// Whether all that is left to do with what a view looks at is to replace that part of it.
  bool awaits_replacement(const Graph::Node& view, Index now, const Sizes& sizes) const;

  const Graph& graph_;
  std::vector<Index> last_, last_but_one_;
};

}  // namespace rushlight
