// Ops whose result looks at the memory of their input.
#include "ops/views.h"
#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/node.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "rushlight/autograd.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"
#include "rushlight/size_watch.h"

namespace rushlight {
namespace {

class View : public Op {
 public:
  OpTraits traits() const override { return {.handles_strides = true}; }
};

/// A view if the strides can express one, and otherwise a copy.
class Reshape : public Op {
 public:
  explicit Reshape(const Dims& shape) : shape_(shape) {}

  std::string_view name() const override { return "reshape"; }
  OpTraits traits() const override {
    return {.handles_strides = true, .aliases_if_it_can = true, .stored_as = "reshape"};
  }
  Record attributes() const override { return {{"shape", list_of(shape_)}}; }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    const Dims shape = resolve(x);
    if (std::optional<Array> view = x.viewed(shape)) return *std::move(view);
    const Array values = physical(x);
    Array result = reshaped(values, shape);
    if (result.storage() != values.storage()) return result;
    return presented(copy_of(result), row_major_strides(shape));
  }

  void backward(BackwardCall& call) const override {
    call.give(0, reshaped(call.gradient(), call.input_shape(0)));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give(0, reshape(call.gradient(), call.input_shape(0)));
  }

 protected:
  Dims resolve(const Array& x) const {
    Dims shape = shape_;
    if (Index* open = std::ranges::find(shape, -1); open != shape.end()) {
      *open = 1;
      const Index others = shape.product();
      *open = others > 0 ? x.numel() / others : -1;
    }
    if (shape.product() != x.numel() ||
        std::ranges::any_of(shape, [](Index size) { return size < 0; })) {
      fail(ErrorKind::Shape, name(), ": shape ", shape_, " cannot hold the ", x.numel(),
           " elements of shape ", x.shape());
    }
    return shape;
  }

 private:
  Dims shape_;
};

class StrictReshape final : public Reshape {
 public:
  using Reshape::Reshape;

  std::string_view name() const override { return "view"; }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    const Dims shape = resolve(x);
    if (std::optional<Array> view = x.viewed(shape)) return *std::move(view);
    fail(ErrorKind::Shape, "view: shape ", x.shape(), " with strides ", x.strides(),
         " has no view of shape ", shape, "; use reshape(), which copies if it must");
  }
};

class ReshapeForReading final : public Reshape {
 public:
  using Reshape::Reshape;

  Array forward(ForwardCall& call) const override {
    return reshaped(physical(call.input(0)), resolve(call.input(0)));
  }
};

/// Unlike a reshape, these two leave the strides of the other axes of size one as they are.
class Unsqueeze final : public Reshape {
 public:
  Unsqueeze(const Dims& shape, int axis) : Reshape(shape.with_inserted(axis, 1)), axis_(axis) {}

  Array forward(ForwardCall& call) const override { return call.input(0).unsqueezed(axis_); }

 private:
  int axis_;
};

class Squeeze final : public Reshape {
 public:
  Squeeze(const Dims& shape, const Dims& kept_axes)
      : Reshape(shape.pick(kept_axes)), kept_axes_(kept_axes) {}

  Array forward(ForwardCall& call) const override { return call.input(0).permuted(kept_axes_); }

 private:
  Dims kept_axes_;
};

class Permute final : public View {
 public:
  explicit Permute(const Dims& axes) : axes_(axes) {}

  std::string_view name() const override { return "permute"; }
  Record attributes() const override { return {{"dims", list_of(axes_)}}; }
  Array forward(ForwardCall& call) const override { return call.input(0).permuted(axes_); }
  void backward(BackwardCall& call) const override {
    call.give(0, call.gradient().permuted(inverse(axes_)));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give(0, permute(call.gradient(), inverse(axes_)));
  }

 private:
  Dims axes_;
};

class Expand final : public View {
 public:
  explicit Expand(const Dims& shape) : shape_(shape) {}

  std::string_view name() const override { return "expand"; }
  Record attributes() const override { return {{"shape", list_of(shape_)}}; }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    const int added = shape_.size() - x.rank();
    Dims shape = shape_;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == -1 && axis >= added && added >= 0) shape[axis] = x.size(axis - added);
      if (shape[axis] < 0)
        fail(ErrorKind::Shape, "expand: cannot expand shape ", x.shape(), " to ", shape_);
    }
    check_broadcasts_to(name(), x.shape(), shape);
    Array result = x.expanded(shape);
    Dims strides = result.strides();
    // PyTorch gives a new axis of size one the stride that unsqueeze() would.
    for (int axis = added - 1; axis >= 0 && x.rank() > 0; --axis) {
      if (shape[axis] == 1) strides[axis] = shape[axis + 1] * strides[axis + 1];
    }
    return strides == result.strides() ? result : x.window(shape, strides, x.offset());
  }

  void backward(BackwardCall& call) const override {
    call.give(0, summed_to(call.gradient(), call.input_shape(0)));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override { call.give_transpose(); }

 private:
  Dims shape_;
};

class Narrow final : public View {
 public:
  Narrow(int axis, Index start, Index length, Index step, bool drops_axis)
      : axis_(axis), start_(start), length_(length), step_(step), drops_axis_(drops_axis) {}

  std::string_view name() const override { return drops_axis_ ? "select" : "narrow"; }
  Record attributes() const override {
    if (drops_axis_) return {{"dim", Index{axis_}}, {"index", start_}};
    return {{"dim", Index{axis_}}, {"start", start_}, {"length", length_}, {"step", step_}};
  }

  Array forward(ForwardCall& call) const override { return part_of(call.input(0)); }

  void backward(BackwardCall& call) const override {
    call.write(0, call.input_order(0), [&](const Array& to, Write write) {
      if (write == Write::Overwrite && length_ < to.size(axis_)) fill(to, 0);
      copy(part_of(to), call.gradient(), write);
    });
  }

  void backward_on_tensors(TensorBackwardCall& call) const override { call.give_transpose(); }

 private:
  Array part_of(const Array& whole) const {
    const Array part = whole.sliced(axis_, start_, length_, step_);
    return drops_axis_ ? part.squeezed(axis_) : part;
  }

  int axis_;
  Index start_, length_, step_;
  bool drops_axis_;
};

/// Tells a trace that the rank of a result follows from whether that size is 1.
void note_squeeze(const Tensor& x, int axis, SizeUse use) {
  SizeWatch* watch = SizeWatch::current();
  const auto variable = watch != nullptr ? watch->variable_for(x, axis) : std::nullopt;
  if (!variable) return;
  using enum SizeFormula::Kind;
  watch->note(use,
              {x.shape()[axis] == 1 ? Equal : NotEqual, {SizeFormula::variable(*variable), 1}});
}

/// Makes `x` the given view of itself.
Tensor become(const Tensor& x, const Tensor& view) {
  if (x.requires_grad() && (x.is_leaf() || !is_grad_enabled())) {
    fail(ErrorKind::State, "a tensor that requires grad (shape ", x.shape(),
         ") cannot change its shape in place if it is a leaf, or under no_grad");
  }
  x.impl()->data = view.array();
  x.impl()->replace_node(view.impl()->node);
  x.set_grad({});
  return x;
}

/// As is_same_window(), but the strides of axes of size one do not count.
bool are_same_elements(const Array& a, const Array& b) {
  if (a.storage() != b.storage() || a.offset() != b.offset() || a.shape() != b.shape())
    return false;
  return std::ranges::all_of(Dims::ascending(a.rank()), [&](Index axis) {
    return a.shape()[axis] == 1 || a.strides()[axis] == b.strides()[axis];
  });
}

}  // namespace

Tensor reshape(const Tensor& x, const Dims& shape) { return apply_op<Reshape>({x}, shape); }

Tensor view(const Tensor& x, const Dims& shape) { return apply_op<StrictReshape>({x}, shape); }

Tensor reshape_for_reading(const Tensor& x, const Dims& shape) {
  return apply_op<ReshapeForReading>({x}, shape);
}

Tensor flatten(const Tensor& x, Index first_dim, Index last_dim) {
  const Dims shape = x.rank() > 0 ? x.shape() : Dims{1};
  const int first = resolve_axis("flatten", first_dim, shape.size());
  const int last = resolve_axis("flatten", last_dim, shape.size());
  if (first > last)
    fail(ErrorKind::Shape, "flatten: dim ", first_dim, " comes after dim ", last_dim);
  if (first == last && x.rank() > 0) return x;
  Dims merged = shape.with(first, shape.slice(first, last + 1).product());
  for (int axis = last; axis > first; --axis) merged = merged.without(axis);
  return reshape(x, merged);
}

Tensor unflatten(const Tensor& x, Index dim, const Dims& sizes) {
  const int axis = resolve_axis("unflatten", dim, x.rank());
  Dims shape = x.shape().without(axis);
  for (int i = 0; i < sizes.size(); ++i) shape = shape.with_inserted(axis + i, sizes[i]);
  return reshape(x, shape);
}

Tensor unsqueeze(const Tensor& x, Index dim) {
  return apply_op<Unsqueeze>({x}, x.shape(), resolve_axis("unsqueeze", dim, x.rank() + 1));
}

Tensor squeeze(const Tensor& x, std::optional<Index> dim) {
  const int only = dim ? resolve_axis("squeeze", *dim, std::max(x.rank(), 1)) : -1;
  Dims kept_axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!dim || axis == only) note_squeeze(x, axis, dim ? SizeUse::Condition : SizeUse::Squeezed);
    if (x.shape()[axis] != 1 || (dim && axis != only)) kept_axes.push_back(axis);
  }
  return apply_op<Squeeze>({x}, x.shape(), kept_axes);
}

Tensor unsqueeze_(const Tensor& x, Index dim) { return become(x, unsqueeze(x, dim)); }
Tensor squeeze_(const Tensor& x, std::optional<Index> dim) { return become(x, squeeze(x, dim)); }

Tensor permute(const Tensor& x, const Dims& dims) {
  Dims axes = dims;
  for (Index& axis : axes) axis = resolve_axis("permute", axis, x.rank());
  if (!std::ranges::is_permutation(axes, Dims::ascending(x.rank()))) {
    fail(ErrorKind::Shape, "permute: ", dims, " must list each dim of shape ", x.shape(), " once");
  }
  return apply_op<Permute>({x}, axes);
}

Tensor transpose(const Tensor& x, Index dim0, Index dim1) {
  Dims axes = Dims::ascending(x.rank());
  const int rank = std::max(x.rank(), 1);
  std::swap(axes[resolve_axis("transpose", dim0, rank)],
            axes[resolve_axis("transpose", dim1, rank)]);
  return apply_op<Permute>({x}, axes);
}

Tensor expand(const Tensor& x, const Dims& shape) { return apply_op<Expand>({x}, shape); }

Tensor narrow(const Tensor& x, Index dim, Index start, Index length, Index step) {
  const int axis = resolve_axis("narrow", dim, x.rank());
  const Index size = x.shape()[axis];
  const Index first = start < 0 ? start + size : start;
  const Index room = step > 0 ? (size - 1 - first) / step : step < 0 ? -(first / step) : -1;
  if (length < 0 || first < 0 || first > size ||
      (length > 0 && (first == size || length - 1 > room))) {
    fail(ErrorKind::Range, "narrow: ", length, " positions from ", start, " in steps of ", step,
         " do not fit dim ", axis, " of shape ", x.shape());
  }
  return apply_op<Narrow>({x}, axis, first, length, step, false);
}

Tensor select(const Tensor& x, Index dim, Index index) {
  const int axis = resolve_axis("select", dim, x.rank());
  const Index size = x.shape()[axis];
  if (index < -size || index >= size) {
    fail(ErrorKind::Range, "select: index ", index, " is out of range for dim ", axis, " of shape ",
         x.shape());
  }
  return apply_op<Narrow>({x}, axis, index < 0 ? index + size : index, 1, 1, true);
}

std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& lengths, Index dim) {
  std::vector<Tensor> parts;
  Index start = 0;
  for (const Index length : lengths) {
    if (length < 0 || length > x.size(dim) - start) break;
    parts.push_back(narrow(x, dim, std::exchange(start, start + length), length));
  }
  if (parts.size() != lengths.size() || start != x.size(dim)) {
    fail(ErrorKind::Shape, "split: ", Record{{"lengths", lengths}}, " must add up to dim ", dim,
         " of shape ", x.shape());
  }
  return parts;
}

std::vector<Tensor> split(const Tensor& x, Index length, Index dim) {
  const Index size = x.size(dim);
  note_plain_size(x, dim);  // it decides the number of parts
  if (length < 1 && size > 0)
    fail(ErrorKind::Shape, "split: a part needs a length of 1 or more, but got ", length);
  std::vector<Index> lengths(size > 0 ? size / length : 0, length);
  if (size == 0 || size % length != 0) lengths.push_back(size > 0 ? size % length : 0);
  return split(x, lengths, dim);
}

CatalogEntries views_entries() {
  const auto narrowed = [](const Tensor& x, const StoredCall& c) {
    return narrow(x, c.dim(), c.integer("start"), c.integer("length"), c.integer("step"));
  };
  const auto overwritten = [=](const StoredCall& c) {
    if (are_same_elements(narrowed(c[0], c).array(), c[1].array())) return c[0];
    Tensor result = c.to_overwrite();
    copy_(narrowed(result, c), c[1]);
    return result;
  };
  return {
      {"reshape", "x", "shape", [](const StoredCall& c) { return reshape(c[0], c.dims("shape")); }},
      {"permute", "x", "dims", [](const StoredCall& c) { return permute(c[0], c.dims("dims")); }},
      {"expand", "x", "shape", [](const StoredCall& c) { return expand(c[0], c.dims("shape")); }},
      {"select", "x", "dim index",
       [](const StoredCall& c) { return select(c[0], c.dim(), c.integer("index")); }},
      {"narrow", "x", "dim start length step",
       [=](const StoredCall& c) { return narrowed(c[0], c); }},
      {"overwrite", "x values", "dim start length step", overwritten,
       "x, with the values in the part that `narrow` gives"}};
}

}  // namespace rushlight
