// What a Tensor points to. Only a binding to another language needs this, to give each tensor one
// object there. All others use Tensor's methods.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight {

struct Node;

struct TensorImpl {
  explicit TensorImpl(Array array) : data(std::move(array)) {}

  /// Null if no gradient is wanted. A view's node is renewed here if its base was written in place.
  const std::shared_ptr<Node>& current_node();
  /// Gives the tensor a new history. A retained gradient follows.
  void replace_node(std::shared_ptr<Node> next);
  /// For a garbage collector: the hooks that would go with this tensor, as no graph holds its node.
  std::vector<const Tensor::Hook*> exclusive_hooks() const;

  Array data;
  std::shared_ptr<Node> node;
  Tensor grad;
  /// A leaf's node, with its hooks, while it requires no grad. Older graphs lead to it.
  std::shared_ptr<Node> dormant_node;
  bool is_parameter = false;

  // For views.
  std::shared_ptr<TensorImpl> base;  ///< the tensor that was viewed first; never a view itself
  std::uint64_t base_sequence = 0;   ///< of the base's node when `node` was made; 0 for none
  /// Viewed under NoGrad, so it does not follow the base's history.
  bool made_without_grad = false;
};

/// A class of its own, so that a binding can give parameters their own type.
struct ParameterImpl : TensorImpl {
  explicit ParameterImpl(Array array) : TensorImpl(std::move(array)) { is_parameter = true; }
};

}  // namespace rushlight
