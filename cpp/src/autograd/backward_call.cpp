// What an op sees of the backward pass.
#include "array/compute.h"
#include "autograd/backward_pass.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

/// A linear op's backward(), as an op. Inputs: the gradient, then all that the op kept.
class Transpose final : public Op {
 public:
  Transpose(const Node& node, TensorBackwardCall::LinearMap map)
      : op_(node.op),
        name_(text(op_->name(), "_backward")),
        map_(std::move(map)),
        input_count_(node.sources.size()),
        shape_(node.sources[0]->shape),
        order_(node.sources[0]->order) {}

  std::string_view name() const override { return name_; }

  /// A backward pass through that op alone.
  Array forward(ForwardCall& call) const override {
    const Array& gradient = call.input(0);
    const auto input = std::make_shared<Node>(shape_, order_, gradient.dtype(), gradient.device());
    std::vector<std::shared_ptr<Node>> sources(input_count_);
    sources[0] = input;
    const auto result = std::make_shared<Node>(op_, std::move(sources), gradient);
    for (const Array& kept : std::span(call.inputs()).subspan(1)) {
      result->kept.push_back({kept, kept.defined() ? kept.version() : 0});
      call.keep({kept});
    }
    Array found;
    BackwardPass pass(false, false);
    pass.pass_to(result, {gradient, nullptr});
    pass.run([&](const Node& node, const Gradient& reached) {
      if (&node == input.get()) found = reached.values;
    });
    return found;
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    call.give(0, map_ ? map_(gradient, call) : apply_op(op_, {&gradient, 1}));
  }

 private:
  std::shared_ptr<const Op> op_;
  std::string name_;
  TensorBackwardCall::LinearMap map_;
  std::size_t input_count_;
  Dims shape_, order_;
};

}  // namespace

void Op::backward(BackwardCall& call) const {
  TensorBackwardCall on_tensors(call, Tensor(call.gradient()));
  backward_on_tensors(on_tensors);
}

void Op::backward_on_tensors(TensorBackwardCall& call) const {
  if (!call.creates_graph()) fail(ErrorKind::Unsupported, name(), ": this op has no gradient");
  fail(ErrorKind::Unsupported, name(),
       ": create_graph needs this op's gradient as ops, but it has no backward_on_tensors()");
}

const Array& BackwardCall::gradient(const Dims& order) {
  if (!gradient_.is_dense_in(order)) gradient_ = laid_out(gradient_, order);
  return gradient_;
}

Array BackwardCall::gradient_of(Index result) const {
  return gradients_.at(result).defined() ? gradients_[result].array() : Array();
}

const Array& BackwardCall::kept(Index index) const {
  const auto& [array, version] = kept_.at(index);
  if (array.defined() && array.version() != version) {
    fail(ErrorKind::State, "backward: '", node_->op->name(), "' needs a tensor of shape ",
         array.shape(), " that was overwritten in place after the forward pass used it");
  }
  return array;
}

Index BackwardCall::input_count() const { return std::ssize(node_->sources); }
bool BackwardCall::wants(Index input) const { return pass_.wants(node_->sources[input]); }
const Dims& BackwardCall::input_shape(Index input) const { return node_->sources[input]->shape; }
const Dims& BackwardCall::input_order(Index input) const { return node_->sources[input]->order; }

void BackwardCall::give(Index input, Array gradient) { give(input, std::move(gradient), nullptr); }

void BackwardCall::give(Index input, Array gradient, std::shared_ptr<Node> history) {
  if (gradient.shape() != input_shape(input) || !is_floating(gradient.dtype())) {
    fail(ErrorKind::Shape, "backward: '", node_->op->name(), "' gave input ", input, " of shape ",
         input_shape(input), " a ", gradient.dtype(), " gradient of shape ", gradient.shape());
  }
  pass_.pass_to(node_->sources[input], {std::move(gradient), std::move(history)});
}

std::pair<Array, Write> BackwardCall::destination(Index input, const Dims& order,
                                                  const Array& spare) {
  const Array& neighbour =
      gradient_.defined() ? gradient_ : std::ranges::find_if(gradients_, &Tensor::defined)->array();
  const auto usable = [&](const Array& array) {
    return array.defined() && array.is_exclusive() && array.shape() == input_shape(input) &&
           array.is_dense_in(order) && array.dtype() == neighbour.dtype() &&
           array.device() == neighbour.device();
  };
  const Array& total = pass_.pending_for(node_->sources[input]).values;
  if (usable(total)) return {total, Write::Add};
  if (usable(spare)) return {spare, Write::Overwrite};
  return {floats_beside(neighbour, input_shape(input), order), Write::Overwrite};
}

bool TensorBackwardCall::creates_graph() const { return call_.pass_.creates_graph(); }

Tensor TensorBackwardCall::gradient_of(Index result) const { return call_.gradients_.at(result); }

Tensor TensorBackwardCall::as_input(Index input, const Array& values) const {
  return with_history(values, creates_graph() ? call_.node_->sources[input] : nullptr);
}

Tensor TensorBackwardCall::as_result(const Array& values, Index result) const {
  const std::shared_ptr<Node>& node = call_.node_;
  if (!creates_graph()) return Tensor(values);
  return with_history(values, node->results.empty() ? node : node_of_result(node, result, values));
}

void TensorBackwardCall::give(Index input, const Tensor& gradient) {
  call_.give(input, gradient.array(), creates_graph() ? gradient.impl()->current_node() : nullptr);
}

void TensorBackwardCall::give_transpose(LinearMap map) {
  std::vector<Tensor> inputs{gradient_};
  for (Index i = 0; i < std::ssize(call_.kept_); ++i) inputs.emplace_back(kept(i));
  give(0, apply_op(std::make_shared<Transpose>(*call_.node_, std::move(map)), inputs));
}

}  // namespace rushlight
