#include "autograd/view_history.h"

#include "array/compute.h"
#include "array/stand_in.h"

namespace rushlight {
namespace {

/// The places of a base and a view, in memory that starts at the base's lowest element.
class Placement {
 public:
  Placement(const Array& base, const Array& view)
      : size_(base.extent().last - base.extent().first),
        base_{base.shape(), base.strides(), base.offset() - base.extent().first},
        view_{view.shape(), view.strides(), view.offset() - base.extent().first} {}

  struct Windows {
    Array base, view;
  };

  Windows zeros_beside(const Array& neighbour) const {
    const Array memory = floats_beside(neighbour, {size_});
    fill(memory, 0);
    return {memory.window(base_.shape, base_.strides, base_.offset),
            memory.window(view_.shape, view_.strides, view_.offset)};
  }

  /// In new memory, with these values in the base.
  Windows holding(const Array& values) const {
    Windows windows = zeros_beside(values);
    copy(windows.base, values);
    return windows;
  }

 private:
  struct Place {
    Dims shape, strides;
    Index offset;
  };

  Index size_;
  Place base_, view_;
};

// The nodes of these two ops describe memory that others have written. They run forward only on
// gradients.

class ViewOfBase final : public Op {
 public:
  explicit ViewOfBase(const Placement& placement) : placement_(placement) {}

  std::string_view name() const override { return "view_of_base"; }
  Array forward(ForwardCall& call) const override { return placement_.holding(call.input(0)).view; }

  void backward(BackwardCall& call) const override {
    auto [base, view] = placement_.zeros_beside(call.gradient());
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (view.strides()[axis] == 0 && view.size(axis) > 1) view = view.sliced(axis, 0, 1);
    }
    copy(view, summed_to(call.gradient(), view.shape()));
    call.give(0, std::move(base));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override { call.give_transpose(); }

 private:
  Placement placement_;
};

/// Inputs: the base, and what the view is given. A gradient's view is given zeros.
class WriteToView final : public Op {
 public:
  explicit WriteToView(const Placement& placement) : placement_(placement) {}

  std::string_view name() const override { return "write_to_view"; }

  Array forward(ForwardCall& call) const override {
    const auto [base, view] = placement_.holding(call.input(0));
    fill(view, 0);
    return base;
  }

  void backward(BackwardCall& call) const override {
    auto [base, view] = placement_.holding(call.gradient());
    if (call.wants(1)) call.give(1, copy_of(view));
    fill(view, 0);
    if (call.wants(0)) call.give(0, std::move(base));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    if (call.wants(1)) call.give(1, apply_op<ViewOfBase>({call.gradient()}, placement_));
    if (call.wants(0)) call.give(0, apply_op<WriteToView>({call.gradient(), {}}, placement_));
  }

 private:
  Placement placement_;
};

/// In the order in which the values lie, if possible, since their gradients mostly do too.
Placement placement_of(const Array& base, const Array& view) {
  const Array whole = physical_if_free(base);
  const Array part = physical_if_free(view);
  return whole.defined() && whole.storage() == part.storage() ? Placement(whole, part)
                                                              : Placement(base, view);
}

}  // namespace

std::shared_ptr<Node> node_of_view(const TensorImpl& base, const Array& view) {
  return std::make_shared<Node>(std::make_shared<ViewOfBase>(placement_of(base.data, view)),
                                std::vector{base.node}, view);
}

std::shared_ptr<Node> node_after_write(const TensorImpl& base, const Array& view,
                                       std::shared_ptr<Node> written) {
  return std::make_shared<Node>(std::make_shared<WriteToView>(placement_of(base.data, view)),
                                std::vector{base.node, std::move(written)}, base.data);
}

}  // namespace rushlight
