// The backward pass. Nodes run from the newest to the oldest, so each has its whole gradient when
// its turn comes, with no counting of consumers, and a branch that the outputs do not use plays no
// part.
#include <functional>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "array/compute.h"
#include "array/storage.h"
#include "autograd/node.h"
#include "core/profiler.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

void accumulate(Array& total, Array addend) {
  if (!total.defined()) {
    total = std::move(addend);
  } else if (total.is_exclusive() || addend.is_exclusive()) {
    if (!total.is_exclusive()) std::swap(total, addend);
    copy(total, addend, Write::Add);
  } else {
    Array sum = empty_like(total, DType::Float32);
    evaluate({Formula::add}, {total, addend}, sum);
    total = std::move(sum);
  }
}

/// A gradient that a user may keep and change: in memory of its own, laid out as its tensor is.
Array owned(Array gradient, const Dims& order) {
  if (gradient.is_exclusive() && gradient.is_dense_in(order)) return gradient;
  Array result = floats_beside(gradient, gradient.shape(), order);
  copy(result, gradient);
  return result;
}

Array seed_for(const Tensor& output, const Tensor& gradient) {
  if (!output.requires_grad()) {
    fail(ErrorKind::State, "backward: the tensor (shape ", output.shape(),
         ") does not require grad: it was computed under no_grad, or from no tensor that does");
  }
  if (!gradient.defined()) {
    if (output.numel() != 1) {
      fail(ErrorKind::Shape, "backward: a tensor of shape ", output.shape(),
           " needs a gradient of that shape; only a single value can do without");
    }
    return constant(1.0, output.device()).expanded(output.shape());
  }
  if (gradient.shape() != output.shape()) {
    fail(ErrorKind::Shape, "backward: the gradient has shape ", gradient.shape(),
         " but its tensor has shape ", output.shape());
  }
  check_current("backward", gradient.array());
  if (gradient.device() != output.device() && gradient.rank() > 0) {
    fail(ErrorKind::State, "backward: the gradient is on ", gradient.device().name(),
         " but its tensor is on ", output.device().name());
  }
  return converted(gradient.array(), DType::Float32);
}

}  // namespace

class BackwardPass {
 public:
  BackwardPass(const std::vector<Tensor>& outputs, const std::vector<Tensor>& gradients) {
    if (!gradients.empty() && gradients.size() != outputs.size()) {
      fail(ErrorKind::Value, "backward: got ", gradients.size(), " gradients for ", outputs.size(),
           " tensors");
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Array seed = seed_for(outputs[i], gradients.empty() ? Tensor() : gradients[i]);
      pass_to(outputs[i].impl()->node, std::move(seed));
    }
  }

  /// Leaves out every node that does not lead to one of `targets`.
  void restrict_to(std::unordered_set<const Node*> targets) {
    std::map<std::uint64_t, const Node*> reachable;
    std::vector<const Node*> unvisited;
    unvisited.reserve(pending_.size());
    for (const auto& [sequence, pending] : pending_) unvisited.push_back(pending.node.get());
    while (!unvisited.empty()) {
      const Node* node = unvisited.back();
      unvisited.pop_back();
      if (node == nullptr || !reachable.emplace(node->sequence, node).second) continue;
      for (const auto& source : node->sources) unvisited.push_back(source.get());
    }
    wanted_ = std::move(targets);
    for (const auto& [sequence, node] : reachable) {
      if (has_wanted_source(*node)) wanted_->insert(node);
    }
  }

  /// Calls reached(node, gradient) for each node, once its gradient is complete.
  void run(bool retain_graph, const std::function<void(const Node&, const Array&)>& reached) {
    const NoGrad no_grad;
    while (!pending_.empty()) {
      auto [node, gradient] = std::move(pending_.extract(pending_.begin()).mapped());
      reached(*node, gradient);
      if (!has_wanted_source(*node)) continue;
      if (node->released) {
        fail(ErrorKind::State, "backward: an earlier backward pass freed the values that '",
             node->op->name(),
             "' kept. Pass retain_graph=True to that one, or detach() what should not take part");
      }
      const Profiler::Span span(node->op->name(), "backward", node->sequence);
      node->released = !retain_graph && !node->kept.empty();
      BackwardCall call(*this, *node, retain_graph ? node->kept : std::exchange(node->kept, {}),
                        std::move(gradient));
      node->op->backward(call);
    }
  }

  bool wants(const std::shared_ptr<Node>& node) const {
    return node != nullptr && (!wanted_ || wanted_->contains(node.get()));
  }

  Array& pending_for(const std::shared_ptr<Node>& node) {
    return pending_.try_emplace(node->sequence, Pending{node, {}}).first->second.gradient;
  }

  void pass_to(const std::shared_ptr<Node>& node, Array gradient) {
    if (gradient.device() != node->device) gradient = moved(gradient, node->device);
    accumulate(pending_for(node), std::move(gradient));
  }

 private:
  struct Pending {
    std::shared_ptr<Node> node;
    Array gradient;
  };

  bool has_wanted_source(const Node& node) const {
    return std::ranges::any_of(node.sources, [&](const auto& source) { return wants(source); });
  }

  std::map<std::uint64_t, Pending, std::greater<>> pending_;
  std::optional<std::unordered_set<const Node*>> wanted_;
};

const Array& BackwardCall::gradient(const Dims& order) {
  if (!gradient_.is_dense_in(order)) gradient_ = laid_out(gradient_, order);
  return gradient_;
}

const Array& BackwardCall::kept(Index index) const {
  const auto& [array, version] = kept_.at(index);
  if (array.defined() && array.storage()->version() != version) {
    fail(ErrorKind::State, "backward: '", node_.op->name(), "' needs a tensor of shape ",
         array.shape(), " that was overwritten in place after the forward pass used it");
  }
  return array;
}

Index BackwardCall::input_count() const { return std::ssize(node_.sources); }
bool BackwardCall::wants(Index input) const { return pass_.wants(node_.sources[input]); }
const Dims& BackwardCall::input_shape(Index input) const { return node_.sources[input]->shape; }
const Dims& BackwardCall::input_order(Index input) const { return node_.sources[input]->order; }

void BackwardCall::give(Index input, Array gradient) {
  if (gradient.shape() != input_shape(input) || gradient.dtype() != DType::Float32) {
    fail(ErrorKind::Shape, "backward: '", node_.op->name(), "' gave input ", input, " of shape ",
         input_shape(input), " a ", gradient.dtype(), " gradient of shape ", gradient.shape());
  }
  pass_.pass_to(node_.sources[input], std::move(gradient));
}

std::pair<Array, Write> BackwardCall::destination(Index input, const Dims& order,
                                                  const Array& spare) {
  const auto usable = [&](const Array& array) {
    return array.defined() && array.is_exclusive() && array.shape() == input_shape(input) &&
           array.is_dense_in(order) && array.device() == gradient_.device();
  };
  const Array& total = pass_.pending_for(node_.sources[input]);
  if (usable(total)) return {total, Write::Add};
  if (usable(spare)) return {spare, Write::Overwrite};
  return {floats_beside(gradient_, input_shape(input), order), Write::Overwrite};
}

void autograd::backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& gradients,
                        bool retain_graph) {
  std::vector<std::pair<Tensor, Array>> results;
  BackwardPass(outputs, gradients).run(retain_graph, [&](const Node& node, const Array& gradient) {
    if (auto receiver = node.receiver.lock()) results.emplace_back(std::move(receiver), gradient);
  });
  for (auto& [tensor, gradient] : results) {
    if (!tensor.grad().defined()) continue;
    check_writable("backward", tensor.grad().array());
    if (gradient.may_overlap(tensor.grad().array())) gradient = copy_of(gradient);
  }
  for (auto& [tensor, gradient] : results) {
    if (gradient.shape() != tensor.shape()) continue;  // set_data() has made it another tensor
    if (const Tensor total = tensor.grad(); total.defined()) {
      copy(Array(total.array()), gradient, Write::Add);
      total.array().storage()->note_write();
    } else {
      if (gradient.device() != tensor.device()) gradient = moved(gradient, tensor.device());
      tensor.impl()->grad = Tensor(owned(std::move(gradient), tensor.array().order()));
    }
  }
}

std::vector<Tensor> autograd::grad(const std::vector<Tensor>& outputs,
                                   const std::vector<Tensor>& inputs,
                                   const std::vector<Tensor>& gradients, bool retain_graph) {
  std::vector<const Node*> targets;
  for (const Tensor& input : inputs) {
    if (!input.requires_grad()) {
      fail(ErrorKind::State, "grad: input ", targets.size(), " (shape ", input.shape(),
           ") does not require grad");
    }
    targets.push_back(input.impl()->node.get());
  }
  std::unordered_map<const Node*, Array> found;
  for (const Node* target : targets) found[target] = {};

  BackwardPass pass(outputs, gradients);
  pass.restrict_to({targets.begin(), targets.end()});
  pass.run(retain_graph, [&](const Node& node, const Array& gradient) {
    if (found.contains(&node)) found[&node] = gradient;
  });
  std::vector<Tensor> results;
  for (const Node* target : targets) {
    const Array& gradient = found[target];
    results.push_back(gradient.defined() ? Tensor(copy_of(gradient)) : Tensor());
  }
  return results;
}

}  // namespace rushlight
