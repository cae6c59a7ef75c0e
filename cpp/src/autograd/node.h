#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "rushlight/op.h"
#include "rushlight/tensor_impl.h"

namespace rushlight {

/// By a number that rises with each registration.
using Hooks = std::map<std::uint64_t, Tensor::Hook>;

/// One value in the autograd graph, and how it was made. An op with several results has a joint
/// node, which is no tensor's, and the only source of each result's node.
struct Node {
  Node(std::shared_ptr<const Op> maker, std::vector<std::shared_ptr<Node>> inputs,
       const Array& value);
  /// A leaf.
  Node(const Dims& value_shape, const Dims& value_order, DType value_dtype, Device value_device);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  std::shared_ptr<const Op> op;                ///< null for a leaf
  std::vector<std::shared_ptr<Node>> sources;  ///< per input; null where no gradient is wanted
  std::vector<Kept> kept;
  bool released = false;  ///< whether a backward pass has freed `kept`
  Dims shape;
  Dims order;   ///< in which the value lay, and its gradient is best written
  DType dtype;  ///< of the value, and so of its gradient
  Device device;
  /// Rises with every node made, so a node's is higher than those of all its sources.
  std::uint64_t sequence;
  /// The tensor whose grad() receives this node's gradient, if any.
  std::weak_ptr<TensorImpl> receiver;
  std::shared_ptr<Hooks> hooks;              ///< null until there is one
  std::vector<std::weak_ptr<Node>> results;  ///< only a joint node has these
};

/// The node of one of a joint node's results. It is made if none is alive.
std::shared_ptr<Node> node_of_result(const std::shared_ptr<Node>& joint, Index result,
                                     const Array& values);

/// A tensor that stands for the value of `node`, which may be null. It receives no grad().
Tensor with_history(Array values, std::shared_ptr<Node> node);

/// Fails in the name of `op` unless every element of the array can be written.
void check_writable(std::string_view op, const Array& array);

}  // namespace rushlight
