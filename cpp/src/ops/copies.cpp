// Ops that move values without changing them.
#include <array>
#include <cstring>

#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/move.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/derivatives.h"
#include "ops/promotion.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

class Convert : public Op {
 public:
  /// The values keep the order in which they lie, unless they are to lie `row_major`.
  Convert(DType dtype, bool row_major, const std::optional<Dims>& strides = {})
      : dtype_(dtype), row_major_(row_major), strides_(strides) {}

  std::string_view name() const override { return "convert"; }
  OpTraits traits() const override { return {.copies = true, .handles_strides = true}; }
  Record attributes() const override { return {{"dtype", name_of(dtype_)}}; }

  Array forward(ForwardCall& call) const override {
    const Array x = physical(call.input(0));
    Array result = row_major_ ? Array::empty(x.shape(), dtype_, x.device()) : empty_like(x, dtype_);
    copy(result, x);
    if (row_major_) return result;
    return presented(std::move(result), strides_ ? *strides_ : preserved_strides(call.input(0)));
  }

  void backward(BackwardCall& call) const override { call.give(0, call.gradient()); }
  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give(0, call.gradient());
  }

 private:
  DType dtype_;
  bool row_major_;
  std::optional<Dims> strides_;  ///< that users see, if not the input's
};

/// The copy that contiguous() makes when it must.
class MakeContiguous final : public Convert {
 public:
  explicit MakeContiguous(DType dtype) : Convert(dtype, true) {}

  OpTraits traits() const override {
    return {.copies = true, .handles_strides = true, .aliases_if_it_can = true};
  }
};

class Assign final : public Op {
 public:
  std::string_view name() const override { return "copy_"; }
  OpTraits traits() const override { return {.crosses_devices = true, .copies = true}; }

  Array forward(ForwardCall& call) const override {
    const Array& target = call.input(0);
    Array source = call.input(1);
    if (!source.defined()) fail(ErrorKind::DType, "copy_: there is no source to copy");
    while (source.rank() > target.rank() && source.size(0) == 1) source = source.squeezed(0);
    check_broadcasts_to(name(), source.shape(), target.shape());
    if (!source.is_same_window(target))
      copy(target, source.may_overlap(target) ? copy_of(source) : source);
    return target;
  }

  void backward(BackwardCall& call) const override {
    const Array& gradient = call.gradient();
    if (call.wants(0)) call.give(0, constant(0.0, gradient.device()).expanded(gradient.shape()));
    if (call.wants(1))
      call.give(1, reshaped(summed_to(gradient, trimmed(call)), call.input_shape(1)));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    if (call.wants(0)) call.give(0, broadcast_zeros(gradient.shape(), gradient.device()));
    if (call.wants(1))
      call.give(1, reshape(summed_to(gradient, trimmed(call)), call.input_shape(1)));
  }

 private:
  /// The source's shape, without the leading ones that the target lacks.
  static Dims trimmed(const auto& call) {
    const Dims& shape = call.input_shape(1);
    return shape.slice(std::max(shape.size() - call.gradient().rank(), 0), shape.size());
  }
};

class Cat final : public Op {
 public:
  Cat(int axis, std::vector<Index> lengths) : axis_(axis), lengths_(std::move(lengths)) {}

  std::string_view name() const override { return "cat"; }
  Record attributes() const override { return {{"dim", Index{axis_}}}; }

  Array forward(ForwardCall& call) const override {
    const Array* largest = &call.input(0);
    Dims shape = largest->shape().with(axis_, 0);
    DType dtype = DType::Bool;
    for (const Array& part : call.inputs()) {
      shape[axis_] += part.size(axis_);
      dtype = promote(dtype, part.dtype());
      if (part.numel() > largest->numel()) largest = &part;
    }
    Array result = Array::empty(shape, largest->order(), dtype, largest->device());
    for_each_part(result, [&](Index input, const Array& part) { copy(part, call.input(input)); });
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    return image_strides(shape,
                         std::ranges::all_of(inputs, suggests_channels_last, &Tensor::array));
  }

  void backward(BackwardCall& call) const override {
    for_each_part(call.gradient(), [&](Index input, const Array& part) {
      if (call.wants(input)) call.give(input, part);
    });
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    Index start = 0;
    for (Index input = 0; input < std::ssize(lengths_); start += lengths_[input++]) {
      if (call.wants(input))
        call.give(input, narrow(call.gradient(), axis_, start, lengths_[input]));
    }
  }

 private:
  template <class Body>
  void for_each_part(const Array& whole, const Body& body) const {
    Index start = 0;
    for (Index input = 0; input < std::ssize(lengths_); start += lengths_[input++]) {
      body(input, whole.sliced(axis_, start, lengths_[input]));
    }
  }

  int axis_;
  std::vector<Index> lengths_;
};

}  // namespace

Tensor clone(const Tensor& x) { return apply_op<Convert>({x}, x.dtype(), false); }

Tensor row_major_copy(const Tensor& x) { return apply_op<Convert>({x}, x.dtype(), true); }

Tensor contiguous(const Tensor& x) {
  return x.array().is_contiguous() ? x : apply_op<MakeContiguous>({x}, x.dtype());
}

Tensor contiguous_clone(const Tensor& x) {
  return apply_op<Convert>({x}, x.dtype(), false, row_major_strides(x.shape()));
}

Tensor with_strides_of(const Tensor& model, const Tensor& x) {
  if (x.shape() != model.shape()) {
    fail(ErrorKind::Shape, "with_strides_of: shapes must be equal, but got ", model.shape(),
         " and ", x.shape());
  }
  const Dims strides = preserved_strides(model.array());
  return x.array().strides() == strides ? x : apply_op<Convert>({x}, x.dtype(), false, strides);
}

Tensor to(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : apply_op<Convert>({x}, dtype, false);
}

Tensor to(const Tensor& x, Device device) {
  return x.device() == device ? x : apply_op<Move>({x}, device);
}

Tensor copy_(const Tensor& x, const Operand& source) {
  if (const auto& number = source.number()) check_holds("fill_", x.dtype(), *number);
  return apply_op_in_place(std::make_shared<Assign>(), std::array{x, source.beside(x)});
}

bool have_same_bits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.array().is_same_window(b.array())) return true;
  const auto rows_of = [](const Tensor& x) { return contiguous(to(x.detach(), Device())); };
  return std::memcmp(rows_of(a).host_data(), rows_of(b).host_data(),
                     a.numel() * size_of(a.dtype())) == 0;
}

Tensor cat(Inputs tensors, Index dim) {
  if (tensors.empty()) fail(ErrorKind::Shape, "cat: there must be at least one tensor");
  // As in PyTorch, a tensor of shape [0] joins anything: loops start from one to collect results.
  std::vector<Tensor> parts(tensors.begin(), tensors.end());
  if (std::ranges::any_of(parts, [](const Tensor& part) { return part.rank() > 1; })) {
    std::erase_if(parts, [](const Tensor& part) { return part.shape() == Dims{0}; });
  }
  const Dims& first = parts[0].shape();
  const int axis = resolve_axis("cat", dim, first.size());
  std::vector<Index> lengths;
  for (const Tensor& part : parts) {
    if (part.rank() != first.size() || part.shape().with(axis, 0) != first.with(axis, 0)) {
      fail(ErrorKind::Shape, "cat: shapes must be equal except in dim ", axis, ", but got ", first,
           " and ", part.shape());
    }
    lengths.push_back(part.shape()[axis]);
  }
  return apply_op(std::make_shared<Cat>(axis, std::move(lengths)), parts);
}

Tensor stack(Inputs tensors, Index dim) {
  if (tensors.empty()) fail(ErrorKind::Shape, "stack: there must be at least one tensor");
  const int axis = resolve_axis("stack", dim, tensors[0].rank() + 1);
  for (const Tensor& part : tensors) {
    if (part.shape() != tensors[0].shape()) {
      fail(ErrorKind::Shape, "stack: shapes must be equal, but got ", tensors[0].shape(), " and ",
           part.shape());
    }
  }
  if (axis < tensors[0].rank())
    return unflatten(cat(tensors, axis), axis, {std::ssize(tensors), tensors[0].size(axis)});
  std::vector<Tensor> parts;
  for (const Tensor& part : tensors) parts.push_back(unsqueeze(part, axis));
  return cat(parts, axis);
}

Tensor repeat(const Tensor& x, const Dims& counts) {
  if (counts.size() < x.rank() ||
      std::ranges::any_of(counts, [](Index count) { return count < 0; })) {
    fail(ErrorKind::Shape, "repeat: shape ", x.shape(),
         " needs a count of 0 or more for each dim, but got ", counts);
  }
  Dims shape = x.shape();
  while (shape.size() < counts.size()) shape = shape.with_inserted(0, 1);
  Tensor result = x;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (counts[axis] == 1) continue;
    const Dims blocks{shape.slice(0, axis).product(), 1, shape.slice(axis, shape.size()).product()};
    result = row_major_copy(expand(reshape(result, blocks), blocks.with(1, counts[axis])));
    shape[axis] = Dims{shape[axis], counts[axis]}.product();
  }
  return reshape(result.is(x) ? row_major_copy(x) : result, shape);
}

CatalogEntries copies_entries() {
  return {{"convert", "x", "dtype", [](const StoredCall& c) { return to(c[0], dtype_from(c)); },
           "As `to`"},
          {"cat", "parts...", "dim", [](const StoredCall& c) { return cat(c.inputs, c.dim()); }}};
}

}  // namespace rushlight
