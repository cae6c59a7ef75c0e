#pragma once

#include "autograd/node.h"

namespace rushlight {

/// A gradient on its way through a backward pass. Only `create_graph` gives it a history.
struct Gradient {
  static Gradient of(const Tensor& tensor, bool keeps_history);

  /// Adds in place where nothing else can see the memory.
  void add(Gradient addend);
  /// A tensor that a user may keep and change: in memory of its own, with these dense strides.
  Tensor owned(const Dims& strides) &&;

  Array values;
  std::shared_ptr<Node> history;
};

}  // namespace rushlight
