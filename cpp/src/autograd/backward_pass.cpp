#include "autograd/backward_pass.h"

#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/strides.h"
#include "autograd/watcher.h"
#include "core/profiler.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

Tensor seed_for(const Tensor& output, const Tensor& gradient) {
  if (!output.requires_grad()) {
    fail(ErrorKind::State, "backward: the tensor (shape ", output.shape(),
         ") does not require grad: it was computed under no_grad, or from no tensor that does");
  }
  if (!gradient.defined()) {
    if (output.numel() != 1) {
      fail(ErrorKind::Shape, "backward: a tensor of shape ", output.shape(),
           " needs a gradient of that shape; only a single value can do without");
    }
    return Tensor(constant(1.0, output.device()).expanded(output.shape()));
  }
  if (gradient.shape() != output.shape()) {
    fail(ErrorKind::Shape, "backward: the gradient has shape ", gradient.shape(),
         " but its tensor has shape ", output.shape());
  }
  if (gradient.device() != output.device() && gradient.rank() > 0) {
    fail(ErrorKind::State, "backward: the gradient is on ", gradient.device().name(),
         " but its tensor is on ", output.device().name());
  }
  return gradient;
}

void check_hook_result(const Node& node, const Tensor& result) {
  if (result.shape() != node.shape || result.dtype() != node.dtype ||
      result.device() != node.device) {
    fail(ErrorKind::State, "backward: a hook got a ", node.dtype, " gradient of shape ", node.shape,
         " on ", node.device.name(), ", but returned ", result.dtype(), " of shape ",
         result.shape(), " on ", result.device().name());
  }
}

/// A write that autograd does not count changes a kept value, even one on a former stand-in.
void renew_if_stale(Kept& kept) {
  const StandIn* link = kept.array.defined() ? kept.array.storage()->link() : nullptr;
  if (link != nullptr && link->is_stale(*kept.array.storage()) &&
      kept.array.version() == kept.version)
    kept = {link->renewed(kept.array), 0};
}

}  // namespace

void BackwardPass::start_at(const std::vector<Tensor>& outputs,
                            const std::vector<Tensor>& gradients) {
  if (Watcher* watcher = Watcher::current()) watcher->bypass("backward() or grad()");
  if (!gradients.empty() && gradients.size() != outputs.size()) {
    fail(ErrorKind::Value, "backward: got ", gradients.size(), " gradients for ", outputs.size(),
         " tensors");
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Gradient seed = Gradient::of(seed_for(outputs[i], gradients.empty() ? Tensor() : gradients[i]),
                                 creates_graph_);
    pass_to(outputs[i].impl()->node, std::move(seed));
  }
}

void BackwardPass::restrict_to(std::unordered_set<const Node*> targets) {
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

void BackwardPass::run(const std::function<void(const Node&, const Gradient&)>& reached) {
  const NoGrad restores_mode;
  set_grad_enabled(creates_graph_);
  while (!pending_.empty()) {
    auto [node, gradient, of_results] = std::move(pending_.extract(pending_.begin()).mapped());
    if (node->hooks != nullptr && wants(node)) gradient = after_hooks(*node, std::move(gradient));
    reached(*node, gradient);
    if (!has_wanted_source(*node)) continue;
    if (node->sources[0] != nullptr && !node->sources[0]->results.empty()) {
      pass_to_joint(*node, std::move(gradient));
    } else {
      pass_through(node, std::move(gradient), std::move(of_results));
    }
  }
}

BackwardPass::Pending& BackwardPass::entry_for(const std::shared_ptr<Node>& node) {
  const auto [place, is_new] = pending_.try_emplace(node->sequence);
  if (is_new) place->second.node = node;
  return place->second;
}

void BackwardPass::pass_to(const std::shared_ptr<Node>& node, Gradient gradient) {
  if (gradient.values.storage()->has_stand_in()) gradient.values = physical(gradient.values);
  if (gradient.values.dtype() != node->dtype)
    gradient.values = converted(gradient.values, node->dtype);
  if (gradient.values.device() != node->device)
    gradient.values = moved(gradient.values, node->device);
  pending_for(node).add(std::move(gradient));
}

bool BackwardPass::has_wanted_source(const Node& node) const {
  return std::ranges::any_of(node.sources, [&](const auto& source) { return wants(source); });
}

Gradient BackwardPass::after_hooks(const Node& node, Gradient gradient) const {
  const Hooks hooks = *node.hooks;  // a hook may add or remove some
  for (const auto& [number, hook] : hooks) {
    const Tensor seen = std::move(gradient).owned(row_major_strides(node.shape));
    const Tensor replacement = hook(seen);
    const Tensor& result = replacement.defined() ? replacement : seen;
    check_hook_result(node, result);
    gradient = Gradient::of(result, creates_graph_);
  }
  return gradient;
}

void BackwardPass::pass_to_joint(const Node& result, Gradient gradient) {
  const std::shared_ptr<Node>& joint = result.sources[0];
  Pending& pending = entry_for(joint);
  pending.of_results.resize(joint->results.size());
  const auto place = std::ranges::find(joint->results, &result,
                                       [](const auto& node) { return node.lock().get(); });
  pending.of_results[place - joint->results.begin()] =
      with_history(std::move(gradient.values), std::move(gradient.history));
}

void BackwardPass::pass_through(const std::shared_ptr<Node>& node, Gradient gradient,
                                std::vector<Tensor> of_results) {
  if (!of_results.empty() && of_results[0].defined())
    gradient = Gradient::of(of_results[0], creates_graph_);
  if (node->released) {
    fail(ErrorKind::State, "backward: an earlier backward pass freed the values that '",
         node->op->name(),
         "' kept. Pass retain_graph=True to that one, or detach() what should not take part");
  }
  const Profiler::Span span(node->op->name(), "backward", node->sequence);
  node->released = !retains_graph_ && !node->kept.empty();
  BackwardCall call(*this, node, retains_graph_ ? node->kept : std::exchange(node->kept, {}),
                    std::move(gradient.values));
  for (Kept& kept : call.kept_) renew_if_stale(kept);
  call.gradients_ = std::move(of_results);
  if (!creates_graph_) return node->op->backward(call);
  TensorBackwardCall on_tensors(call, with_history(call.gradient(), std::move(gradient.history)));
  node->op->backward_on_tensors(on_tensors);
}

}  // namespace rushlight
