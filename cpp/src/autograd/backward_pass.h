// Nodes run from the newest to the oldest, so each has its whole gradient when its turn comes, with
// no counting of consumers, and a branch that the outputs do not use plays no part.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_set>

#include "autograd/gradient.h"

namespace rushlight {

class BackwardPass {
 public:
  BackwardPass(std::optional<bool> retain_graph, bool create_graph)
      : retains_graph_(retain_graph.value_or(create_graph)), creates_graph_(create_graph) {}

  void start_at(const std::vector<Tensor>& outputs, const std::vector<Tensor>& gradients);
  /// Leaves out every node that does not lead to one of `targets`.
  void restrict_to(std::unordered_set<const Node*> targets);
  /// Calls reached(node, gradient) for each node, once its gradient is complete.
  void run(const std::function<void(const Node&, const Gradient&)>& reached);

  bool creates_graph() const { return creates_graph_; }
  bool wants(const std::shared_ptr<Node>& node) const {
    return node != nullptr && (!wanted_ || wanted_->contains(node.get()));
  }
  Gradient& pending_for(const std::shared_ptr<Node>& node) { return entry_for(node).gradient; }
  void pass_to(const std::shared_ptr<Node>& node, Gradient gradient);

 private:
  struct Pending {
    std::shared_ptr<Node> node;
    Gradient gradient;
    std::vector<Tensor> of_results = {};  ///< what a joint node has instead
  };

  Pending& entry_for(const std::shared_ptr<Node>& node);
  bool has_wanted_source(const Node& node) const;
  Gradient after_hooks(const Node& node, Gradient gradient) const;
  void pass_to_joint(const Node& result, Gradient gradient);
  void pass_through(const std::shared_ptr<Node>& node, Gradient gradient,
                    std::vector<Tensor> of_results);

  bool retains_graph_, creates_graph_;
  std::map<std::uint64_t, Pending, std::greater<>> pending_;
  std::optional<std::unordered_set<const Node*>> wanted_;
};

/// autograd::grad() for an op's backward. Every program has the ops, and that would bring the
/// training kernels with them.
std::vector<Tensor> nested_grad(const std::vector<Tensor>& outputs,
                                const std::vector<Tensor>& inputs,
                                const std::vector<Tensor>& gradients,
                                std::optional<bool> retain_graph, bool create_graph);

}  // namespace rushlight
