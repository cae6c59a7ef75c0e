#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight {

/// Whether this thread records ops for autograd.
bool is_grad_enabled();
void set_grad_enabled(bool enabled);

/// Records nothing on this thread while it lives.
class NoGrad {
 public:
  NoGrad() : was_enabled_(is_grad_enabled()) { set_grad_enabled(false); }
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { set_grad_enabled(was_enabled_); }

 private:
  bool was_enabled_;
};

/// Call this before computing from tensors without ops. If the thread's forward pass is being
/// frozen, it fails and names `what`, since a graph could not hold that step.
void announce_bypass(std::string_view what);

namespace autograd {

/// Adds to the grad() of every leaf behind `outputs`. `gradients` is empty or has one entry per
/// output; an output with one element needs none. If this fails, no grad() has changed.
/// With `create_graph` the gradients have a history, and so can be differentiated in turn.
/// `retain_graph` is then true by default.
void backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& gradients = {},
              std::optional<bool> retain_graph = {}, bool create_graph = false);

/// The gradients of `inputs` alone, leaving every grad() as it is. An input that the outputs do not
/// depend on gets an undefined tensor.
std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const std::vector<Tensor>& gradients = {},
                         std::optional<bool> retain_graph = {}, bool create_graph = false);

}  // namespace autograd
}  // namespace rushlight
