#include "array/compute.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// Adds `before` and `after` places around each axis: of one value, or of the input's own.
class Pad final : public Op {
 public:
  Pad(const Dims& before, const Dims& after, std::string_view mode, double value)
      : before_(before), after_(after), mode_(mode), value_(value) {}

  std::string_view name() const override { return "pad"; }
  Record attributes() const override {
    Record record{{"before", list_of(before_)}, {"after", list_of(after_)}, {"value", value_}};
    if (mode_ != "constant") record.set("mode", mode_);
    return record;
  }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    Dims shape = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) {
      check_width(x, axis);
      shape[axis] += before_[axis] + after_[axis];
    }
    Array result = Array::empty(shape, x.order(), x.dtype(), x.device());
    if (mode_ == "constant") fill(result, value_);
    for_each_region(result, x, 0,
                    [](const Array& region, const Array& source) { copy(region, source); });
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    return image_strides(shape, mode_ != "circular" && suggests_channels_last(inputs[0].array()));
  }

  void backward(BackwardCall& call) const override {
    if (mode_ == "constant") return call.give(0, interior_of(call.gradient()));
    call.write(0, call.input_order(0), [&](const Array& to, Write write) {
      for_each_region(call.gradient(), to, 0, [&](const Array& region, const Array& source) {
        copy(source, summed_to(region, source.shape()), std::exchange(write, Write::Add));
      });
    });
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    // Without the value, which is no function of the input.
    call.give_transpose([this](const Tensor& x, const TensorBackwardCall& /*call*/) {
      return apply_op<Pad>({x}, before_, after_, mode_, 0.0);
    });
  }

 private:
  void check_width(const Array& x, int axis) const {
    const Index size = x.size(axis);
    const Index width = std::max(before_[axis], after_[axis]);
    const bool is_limited =
        mode_ == "reflect" || mode_ == "circular" || (mode_ == "replicate" && size == 0);
    if (is_limited && width > 0 && width > (mode_ == "reflect" ? size - 1 : size)) {
      fail(ErrorKind::Shape, "pad: '", mode_, "' cannot add ", width, " places to dim ", axis,
           " of shape ", x.shape());
    }
  }

  Array interior_of(Array padded) const {
    for (int axis = 0; axis < padded.rank(); ++axis)
      padded = padded.sliced(axis, before_[axis], padded.size(axis) - before_[axis] - after_[axis]);
    return padded;
  }

  /// The places of x that fill a margin, by broadcasting if there is just one.
  Array source_of_margin(const Array& x, int axis, Index length, bool at_end) const {
    const Index size = x.size(axis);
    if (mode_ == "reflect") return x.sliced(axis, at_end ? size - 2 : length, length, -1);
    if (mode_ == "circular") return x.sliced(axis, at_end ? 0 : size - length, length);
    return x.sliced(axis, at_end ? size - 1 : 0, 1);
  }

  /// Calls body(region, source) for each part of `padded` that comes from x, the interior first.
  template <class Body>
  void for_each_region(const Array& padded, const Array& x, int axis, const Body& body) const {
    if (axis == x.rank()) return body(padded, x);
    for_each_region(padded.sliced(axis, before_[axis], x.size(axis)), x, axis + 1, body);
    for (const bool at_end : {false, true}) {
      const Index length = at_end ? after_[axis] : before_[axis];
      if (length == 0 || mode_ == "constant") continue;
      for_each_region(padded.sliced(axis, at_end ? before_[axis] + x.size(axis) : 0, length),
                      source_of_margin(x, axis, length, at_end), axis + 1, body);
    }
  }

  Dims before_, after_;
  std::string mode_;
  double value_;
};

}  // namespace

Tensor nn::pad(const Tensor& input, const std::vector<Index>& widths, std::string_view mode,
               double value) {
  constexpr Index kWidest = Index{1} << 40;
  if (widths.size() % 2 != 0 || std::ssize(widths) > Index{2} * input.rank() ||
      std::ranges::any_of(widths,
                          [](Index width) { return width > kWidest || width < -kWidest; })) {
    fail(ErrorKind::Shape, "pad: needs two widths for each of the last dims of shape ",
         input.shape(), ", but got ", Record{{"pad", widths}});
  }
  if (mode != "constant" &&
      (value != 0 || (mode != "reflect" && mode != "replicate" && mode != "circular"))) {
    fail(ErrorKind::Value,
         "pad: the mode must be 'constant' or, without a value, 'reflect', 'replicate' or "
         "'circular', but got '",
         mode, "' with value ", value);
  }
  Tensor x = input;
  Dims before = Dims::filled(x.rank(), 0);
  Dims after = before;
  for (std::size_t i = 0; i < widths.size(); i += 2) {
    const int axis = x.rank() - 1 - static_cast<int>(i / 2);
    before[axis] = std::max<Index>(widths[i], 0);
    after[axis] = std::max<Index>(widths[i + 1], 0);
    const Index cut = before[axis] - widths[i];
    const Index length = x.size(axis) - cut - (after[axis] - widths[i + 1]);
    if (length < x.size(axis)) x = narrow(x, axis, cut, length);
  }
  return apply_op<Pad>({x}, before, after, mode, value);
}

CatalogEntries padding_entries() {
  const auto padded = [](const StoredCall& c) {
    const Dims before = c.dims("before");
    const Dims after = c.dims("after");
    if (before.size() != c[0].rank() || after.size() != c[0].rank())
      fail(ErrorKind::Shape, "pad: shape ", c[0].shape(), " cannot be padded by ", before, " and ",
           after);
    std::vector<Index> widths;
    for (int axis = before.size() - 1; axis >= 0; --axis)
      widths.insert(widths.end(), {before[axis], after[axis]});
    const bool has_mode = c.find("mode") != nullptr;
    return nn::pad(c[0], widths, has_mode ? c.string("mode") : "constant", c.number("value"));
  };
  return {{"pad", "x", "before after value mode?", padded,
           "Widths for each dimension. `mode` is `reflect`, `replicate` or `circular`"}};
}

}  // namespace rushlight
