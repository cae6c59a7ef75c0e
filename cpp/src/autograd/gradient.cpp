#include "autograd/gradient.h"

#include "array/compute.h"
#include "array/stand_in.h"

namespace rushlight {
namespace {

/// The history of a sum of gradients, which has already been computed.
class Total final : public Op {
 public:
  std::string_view name() const override { return "gradient"; }
  Array forward(ForwardCall& call) const override { return call.input(0); }
  void backward(BackwardCall& call) const override { pass_on(call); }
  void backward_on_tensors(TensorBackwardCall& call) const override { pass_on(call); }

 private:
  static void pass_on(auto& call) {
    for (Index input = 0; input < call.input_count(); ++input) {
      if (call.wants(input)) call.give(input, call.gradient());
    }
  }
};

std::shared_ptr<Node> total_of(std::vector<std::shared_ptr<Node>> terms, const Array& values) {
  return std::make_shared<Node>(std::make_shared<Total>(), std::move(terms), values);
}

void accumulate(Array& total, Array addend) {
  if (!total.defined()) {
    total = std::move(addend);
  } else if (total.is_exclusive() || addend.is_exclusive()) {
    if (!total.is_exclusive()) std::swap(total, addend);
    copy(total, addend, Write::Add);
  } else {
    Array sum = empty_like(total, total.dtype());
    evaluate({Formula::add}, {total, addend}, sum);
    total = std::move(sum);
  }
}

}  // namespace

Gradient Gradient::of(const Tensor& tensor, bool keeps_history) {
  return {physical(tensor.array()), keeps_history ? tensor.impl()->current_node() : nullptr};
}

void Gradient::add(Gradient addend) {
  accumulate(values, std::move(addend.values));
  if (addend.history == nullptr) return;
  history = history == nullptr ? addend.history : total_of({history, addend.history}, values);
}

Tensor Gradient::owned(const Dims& strides) && {
  if (!values.is_exclusive()) values = copy_of(values);
  values = presented(std::move(values), strides);
  // The history may be that of another tensor, even a leaf's, so this one gets its own node.
  if (history != nullptr) history = total_of({history}, values);
  return with_history(std::move(values), std::move(history));
}

}  // namespace rushlight
