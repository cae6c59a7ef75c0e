#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "rushlight/op.h"

namespace rushlight {

/// By a number that rises with each registration.
using Hooks = std::map<std::uint64_t, Tensor::Hook>;

/// One value in the autograd graph, and how it was made. An op with several results has a joint
/// node, which is no tensor's, and the only source of each result's node.
struct Node {
  Node(std::shared_ptr<const Op> maker, std::vector<std::shared_ptr<Node>> inputs,
       const Array& value);
  /// A leaf.
  Node(const Dims& value_shape, const Dims& value_order, Device value_device);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  std::shared_ptr<const Op> op;                ///< null for a leaf
  std::vector<std::shared_ptr<Node>> sources;  ///< per input; null where no gradient is wanted
  std::vector<Kept> kept;
  bool released = false;  ///< whether a backward pass has freed `kept`
  Dims shape, order;
  Device device;
  /// Rises with every node made, so a node's is higher than those of all its sources.
  std::uint64_t sequence;
  /// The tensor whose grad() receives this node's gradient, if any.
  std::weak_ptr<TensorImpl> receiver;
  std::shared_ptr<Hooks> hooks;              ///< null until there is one
  std::vector<std::weak_ptr<Node>> results;  ///< only a joint node has these
};

struct TensorImpl {
  explicit TensorImpl(Array array) : data(std::move(array)) {}

  /// Null if no gradient is wanted. A view's node is renewed here if its base was written in place.
  const std::shared_ptr<Node>& current_node();
  /// Gives the tensor a new history. A retained gradient follows.
  void replace_node(std::shared_ptr<Node> next);

  Array data;
  std::shared_ptr<Node> node;
  Tensor grad;
  std::shared_ptr<Node> frozen_node;  ///< a frozen leaf's, with its hooks. Older graphs lead to it
  bool is_parameter = false;

  // For views.
  std::shared_ptr<TensorImpl> base;  ///< the tensor that was viewed first; never a view itself
  std::uint64_t base_sequence = 0;   ///< of the base's node when `node` was made; 0 for none
  bool made_without_grad =
      false;  ///< viewed under NoGrad, so it does not follow the base's history
};

/// A class of its own, so that a binding can give parameters their own type.
struct ParameterImpl : TensorImpl {
  explicit ParameterImpl(Array array) : TensorImpl(std::move(array)) { is_parameter = true; }
};

/// The node of one of a joint node's results. It is made if none is alive.
std::shared_ptr<Node> node_of_result(const std::shared_ptr<Node>& joint, Index result,
                                     const Array& values);

/// A tensor that stands for the value of `node`, which may be null. It receives no grad().
Tensor with_history(Array values, std::shared_ptr<Node> node);

/// Whether only the backend's choice of layout keeps this array from being contiguous. Users then
/// expect reshape() and contiguous() to share its memory.
bool stands_for_contiguous(const Array& array);

/// Fails in the name of `op` if the array's values were outdated by a write to its twin.
void check_current(std::string_view op, const Array& array);

/// Fails in the name of `op` unless every element of the array can be written.
void check_writable(std::string_view op, const Array& array);

}  // namespace rushlight
