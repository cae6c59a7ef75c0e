#include "autograd/view_history.h"

#include "array/compute.h"

namespace rushlight {
namespace {

/// The places of a base and a view, in memory that starts at the base's lowest element.
class Placement : public Op {
 public:
  Placement(const Array& base, const Array& view)
      : size_(base.extent().last - base.extent().first),
        base_{base.shape(), base.strides(), base.offset() - base.extent().first},
        view_{view.shape(), view.strides(), view.offset() - base.extent().first} {}

  // These nodes describe memory that other ops have already written.
  Array forward(ForwardCall& call) const override { return call.input(0); }

 protected:
  struct Windows {
    Array base, view;
  };

  Windows zeros_beside(const Array& neighbour) const {
    const Array memory = floats_beside(neighbour, {size_});
    fill(memory, 0);
    return {memory.window(base_.shape, base_.strides, base_.offset),
            memory.window(view_.shape, view_.strides, view_.offset)};
  }

 private:
  struct Place {
    Dims shape, strides;
    Index offset;
  };

  Index size_;
  Place base_, view_;
};

class ViewOfBase final : public Placement {
 public:
  using Placement::Placement;
  std::string_view name() const override { return "view_of_base"; }

  void backward(BackwardCall& call) const override {
    auto [base, view] = zeros_beside(call.gradient());
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (view.strides()[axis] == 0 && view.size(axis) > 1) view = view.sliced(axis, 0, 1);
    }
    copy(view, summed_to(call.gradient(), view.shape()));
    call.give(0, std::move(base));
  }
};

class WriteToView final : public Placement {
 public:
  using Placement::Placement;
  std::string_view name() const override { return "write_to_view"; }

  void backward(BackwardCall& call) const override {
    auto [base, view] = zeros_beside(call.gradient());
    copy(base, call.gradient());
    if (call.wants(1)) call.give(1, copy_of(view));
    fill(view, 0);
    if (call.wants(0)) call.give(0, std::move(base));
  }
};

}  // namespace

std::shared_ptr<Node> node_of_view(const TensorImpl& base, const Array& view) {
  return std::make_shared<Node>(std::make_shared<ViewOfBase>(base.data, view),
                                std::vector{base.node}, view);
}

std::shared_ptr<Node> node_after_write(const TensorImpl& base, const Array& view,
                                       std::shared_ptr<Node> written) {
  return std::make_shared<Node>(std::make_shared<WriteToView>(base.data, view),
                                std::vector{base.node, std::move(written)}, base.data);
}

}  // namespace rushlight
