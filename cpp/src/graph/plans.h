#pragma once

#include <mutex>

#include "graph/program.h"

namespace rushlight {

/// A graph's programs for the sizes that were used last. Any number of threads may ask for one.
class Plans {
 public:
  /// The graph must outlive this object.
  explicit Plans(const Graph& graph) : graph_(graph) {}

  /// Plans new sizes, or fails with those that the graph takes. It allocates nothing for known
  /// ones.
  std::shared_ptr<const Program> at(const Sizes& sizes) const;

 private:
  struct Plan {
    Sizes sizes;
    std::shared_ptr<const Program> program;
  };

  /// Null if there is none. The mutex must be held.
  std::shared_ptr<const Program> find(const Sizes& sizes) const;
  std::shared_ptr<const Program> planned(const Sizes& sizes) const;

  const Graph& graph_;
  mutable std::mutex mutex_;
  mutable std::vector<Plan> plans_;  ///< the most recently used first
};

}  // namespace rushlight
