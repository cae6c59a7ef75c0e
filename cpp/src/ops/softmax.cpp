#include "array/compute.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

class Softmax final : public Op {
 public:
  Softmax(Index dim, bool logarithm) : dim_(dim), logarithm_(logarithm) {}

  std::string_view name() const override { return logarithm_ ? "log_softmax" : "softmax"; }
  Record attributes() const override { return {{"dim", dim_}}; }

  Array forward(ForwardCall& call) const override {
    check_real(name(), "the input", call.input(0));
    const Dims order = order_for(call.input(0));
    const Array x = laid_out(call.input(0), order);
    Array y = floats_beside(x, x.shape(), order);
    if (y.numel() > 0) kernels_of(x).softmax(describe(x, y, {}, Write::Overwrite));
    call.keep_result();
    return y;
  }

  void backward(BackwardCall& call) const override {
    const Array& y = call.kept(0);
    const Dims order = order_for(y);
    const Array& dy = call.gradient(order);
    const auto kernel = [&](const Array& dx, Write write) {
      if (y.numel() > 0) kernels_of(y).softmax_gradient(describe(dx, y, dy, write));
    };
    call.write(0, order, kernel, dy);
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor y = call.as_result(call.kept(0));
    const Tensor& dy = call.gradient();
    call.give(
        0, logarithm_ ? dy - exp(y) * sum(dy, {dim_}, true) : y * (dy - sum(dy * y, {dim_}, true)));
  }

 private:
  int axis_of(const Array& array) const { return resolve_axis(name(), dim_, array.rank()); }
  Dims order_for(const Array& array) const { return class_order(array, axis_of(array)); }

  SoftmaxArgs describe(const Array& x, const Array& y, const Array& dy, Write write) const {
    const Index length = y.size(axis_of(y));
    const Index inner = length > 1 ? y.strides()[axis_of(y)] : 1;
    return {y.numel() / (length * inner),
            length,
            inner,
            logarithm_,
            buffer_of(x),
            buffer_of(y),
            buffer_of(dy),
            write,
            y.dtype()};
  }

  Index dim_;
  bool logarithm_;
};

Tensor apply_softmax(const Tensor& input, std::optional<Index> dim, bool logarithm) {
  if (input.rank() == 0) return squeeze(apply_softmax(unsqueeze(input, 0), dim, logarithm), 0);
  return apply_op<Softmax>({input}, dim.value_or(input.rank() == 1 || input.rank() == 3 ? 0 : 1),
                           logarithm);
}

}  // namespace

Tensor nn::softmax(const Tensor& input, std::optional<Index> dim) {
  return apply_softmax(input, dim, false);
}
Tensor nn::log_softmax(const Tensor& input, std::optional<Index> dim) {
  return apply_softmax(input, dim, true);
}

CatalogEntries softmax_entries() {
  return {{"softmax", "x", "dim", [](const StoredCall& c) { return nn::softmax(c[0], c.dim()); }},
          {"log_softmax", "x", "dim",
           [](const StoredCall& c) { return nn::log_softmax(c[0], c.dim()); }}};
}

}  // namespace rushlight
