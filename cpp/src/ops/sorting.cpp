#include "array/compute.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// The positions of the first `count` values in sorted order.
class Rank : public Op {
 public:
  Rank(int axis, Index count, bool descending)
      : axis_(axis), count_(count), descending_(descending) {}

  std::string_view name() const override { return "argtopk"; }
  Record attributes() const override {
    return {{"dim", Index{axis_}}, {"k", count_}, {"largest", descending_}};
  }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    check_arithmetic("topk", x);
    if (count_ < 0 || count_ > x.size(axis_)) {
      fail(ErrorKind::Range, "topk: k is ", count_, ", but dim ", axis_, " of shape ", x.shape(),
           " has ", x.size(axis_), " values");
    }
    const Dims order = with_innermost(x.order(), axis_);
    const Array rows = laid_out(is_floating(x.dtype()) ? x : converted(x, DType::Int64), order);
    Array result = Array::empty(x.shape().with(axis_, count_), order, DType::Int64, x.device());
    if (result.numel() == 0) return result;
    kernels_of(x).sort({rows.dtype(), result.numel() / count_, x.size(axis_), count_, descending_,
                        buffer_of(rows), buffer_of(result)});
    return result;
  }

 protected:
  int axis_;
  Index count_;
  bool descending_;
};

/// Results: those values, and their positions.
class TopK final : public Rank {
 public:
  using Rank::Rank;

  std::string_view name() const override { return "topk"; }

  Array forward(ForwardCall& call) const override {
    const Array positions = Rank::forward(call);
    call.keep({positions});
    call.add_result(positions);
    return gather(Tensor(call.input(0)), axis_, Tensor(positions)).array();
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    const Tensor nothing = zeros(call.input_shape(0), gradient.dtype(), gradient.device());
    call.give(0, scatter_(nothing, axis_, Tensor(call.kept(0)), gradient, Write::Add));
  }
};

}  // namespace

Tensor argtopk(const Tensor& x, Index k, Index dim, bool largest) {
  return apply_op<Rank>({x}, resolve_axis("topk", dim, x.rank()), k, largest);
}

Chosen topk(const Tensor& x, Index k, Index dim, bool largest) {
  const auto op = std::make_shared<TopK>(resolve_axis("topk", dim, x.rank()), k, largest);
  const std::vector<Tensor> results = apply_op_for_all(op, {&x, 1});
  return {results[0], results[1]};
}

CatalogEntries sorting_entries() {
  const auto positions = [](const StoredCall& c) {
    return argtopk(c[0], c.integer("k"), c.dim(), c.flag("largest"));
  };
  const auto both = [](const StoredCall& c) {
    const auto [values, indices] = topk(c[0], c.integer("k"), c.dim(), c.flag("largest"));
    return std::vector{values, indices};
  };
  return {{"topk", "x", "dim k largest", both, "Two results: the values and the indices", {}, 2},
          {"argtopk", "x", "dim k largest", positions, "The indices alone"}};
}

}  // namespace rushlight
