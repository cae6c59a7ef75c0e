// Reading and writing through tensors of indices. Take and Put are each other's gradient.
#include <array>

#include "array/compute.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/embedding.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

enum class Form : std::uint8_t {
  Subscript,  ///< whole slices, by NumPy's rules
  Slices,     ///< whole slices along one axis
  Elements,   ///< one element for each index
};

/// Pairs each place of `shape` with one element of an array.
struct Selection {
  /// Runs the gather or scatter kernel between `values` and the elements of `x`.
  void run(void (*Kernels::*kernel)(const IndexedArgs&), const Array& values, const Array& x,
           std::span<const Array> indices, Write write = Write::Overwrite) const {
    if (write == Write::Add && !traits_of(x.dtype()).takes_arithmetic) {  // a gradient of 16 bits
      const Array sums = converted(x, DType::Float32);
      run(kernel, converted(values, DType::Float32), sums, indices, write);
      return copy(x, sums);
    }
    // One index that never counts from the end can serve as it is, unless the kernel overwrites it.
    const bool direct = indices.size() == 1 && !wraps() && !indices[0].may_overlap(x) &&
                        x.numel() > 0 && values.numel() > 0;
    Array offsets = direct ? indices[0] : offsets_in(x, indices);
    if (values.numel() == 0) return;
    for (int i = 0; i < trailing; ++i) offsets = offsets.unsqueezed(offsets.rank());
    Dims strides = walked;
    for (Index& axis : strides) axis = axis < 0 ? 0 : x.strides()[axis];
    (kernels_of(x).*kernel)({loop_over(values, {x.window(shape, strides, x.offset()), offsets}),
                             direct ? x.strides()[indexed[0]] : 1, op,
                             direct ? x.shape()[indexed[0]] : 0, write,
                             x.is_dense() ? x.numel() : 0});
  }

  /// So that a write that is going to fail changes nothing.
  void check(const Array& x, std::span<const Array> indices) const {
    if (wraps() || into_copy || indices[0].numel() == 0) return;  // or run() checks in time
    Array distinct = indices[0];  // an index that is expanded over a row is checked once
    for (int axis = 0; axis < distinct.rank(); ++axis) {
      if (distinct.strides()[axis] == 0) distinct = distinct.sliced(axis, 0, 1);
    }
    kernels_of(x).offsets(
        {loop_over(distinct, {distinct}), op, x.shape()[indexed[0]], 1, false, Write::Overwrite});
  }

  Array offsets_in(const Array& x, std::span<const Array> indices) const {
    Dims common;
    for (const Array& index : indices) common = broadcast_shapes(op, common, index.shape());
    Array offsets = Array::empty(common, DType::Int64, x.device());
    for (int i = 0; i < indexed.size() && offsets.numel() > 0; ++i) {
      kernels_of(x).offsets({loop_over(offsets, {indices[i]}), op, x.shape()[indexed[i]],
                             x.strides()[indexed[i]], wraps(),
                             i == 0 ? Write::Overwrite : Write::Add});
    }
    return offsets;
  }

  /// Whether negative indices count from the end.
  bool wraps() const { return form == Form::Subscript; }

  Record describe() const {
    if (form != Form::Subscript) return {{"dim", indexed[0]}};
    return {{"dims", list_of(indexed)}, {"in_place_of_dims", in_place_of_dims}};
  }

  const char* op;  ///< the function that errors name
  Form form;
  Dims shape;
  Dims indexed;      ///< the array's axis for each index
  Dims walked;       ///< for each axis of `shape`, the array's axis that moves with it, or -1
  int trailing = 0;  ///< the last axes of `shape`, which follow those that the indices broadcast to
  bool in_place_of_dims = true;
  bool into_copy = false;  ///< whether the array is one that nobody else has seen
};

std::span<const Array> keep_indices(ForwardCall& call, Index first) {
  const auto indices = std::span(call.inputs()).subspan(first);
  for (const Array& index : indices) call.keep({index});
  return indices;
}

std::vector<Array> kept_indices(const BackwardCall& call, Index first) {
  std::vector<Array> indices;
  for (Index i = first; i < call.input_count(); ++i) indices.push_back(call.kept(i - first));
  return indices;
}

/// `operands`, and after them the indices that were kept.
std::vector<Tensor> with_indices(std::vector<Tensor> operands, const TensorBackwardCall& call,
                                 Index count) {
  for (Index i = 0; i < count; ++i) operands.emplace_back(call.kept(i));
  return operands;
}

/// Inputs: the array, then the indices.
class Take final : public Op {
 public:
  explicit Take(const Selection& selection, std::optional<Index> frozen_row = {})
      : selection_(selection), frozen_row_(frozen_row) {}

  std::string_view name() const override {
    return std::array{"index", "index_select", "gather"}[static_cast<int>(selection_.form)];
  }
  Record attributes() const override { return selection_.describe(); }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    Array result = Array::empty(selection_.shape, x.dtype(), x.device());
    selection_.run(&Kernels::gather, result, x, keep_indices(call, 1));
    return result;
  }

  void backward(BackwardCall& call) const override {
    call.write(0, call.input_order(0), [&](const Array& to, Write write) {
      if (write == Write::Overwrite) fill(to, 0);
      const Array frozen = frozen_row_ ? to.sliced(0, *frozen_row_, 1) : Array();
      const Array before = frozen_row_ ? copy_of(frozen) : Array();
      selection_.run(&Kernels::scatter, call.gradient(), to, kept_indices(call, 1), Write::Add);
      if (frozen_row_) copy(frozen, before);
    });
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give_transpose([this](Tensor x, const TensorBackwardCall& later) {
      if (frozen_row_) {
        x = clone(x);
        copy_(select(x, 0, *frozen_row_), 0.0);
      }
      return apply_op(std::make_shared<Take>(selection_),
                      with_indices({x}, later, selection_.indexed.size()));
    });
  }

 private:
  Selection selection_;
  std::optional<Index> frozen_row_;
};

/// In place. Inputs: the array, values in the selection's shape, then the indices.
class Put final : public Op {
 public:
  Put(const Selection& selection, Write write) : selection_(selection), write_(write) {}

  std::string_view name() const override { return selection_.wraps() ? "index_put" : "scatter"; }
  Record attributes() const override {
    Record record = selection_.describe();
    if (!selection_.wraps()) record.set("accumulate", write_ == Write::Add);
    return record;
  }

  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    const Array& values = call.input(1);
    if (write_ == Write::Add) check_arithmetic("scatter_add", x);
    selection_.check(x, std::span(call.inputs()).subspan(2));
    selection_.run(&Kernels::scatter, values.may_overlap(x) ? copy_of(values) : values, x,
                   keep_indices(call, 2), write_);
    return x;
  }

  void backward(BackwardCall& call) const override {
    const std::vector<Array> indices = kept_indices(call, 2);
    const Array& gradient = call.gradient();
    if (call.wants(1)) {
      Array taken = floats_beside(gradient, selection_.shape);
      selection_.run(&Kernels::gather, taken, gradient, indices);
      call.give(1, std::move(taken));
    }
    if (!call.wants(0)) return;
    if (write_ == Write::Add) return call.give(0, gradient);
    Array rest = gradient.is_exclusive() ? gradient : copy_of(gradient);
    selection_.run(&Kernels::scatter, zeros_beside(rest), rest, indices);
    call.give(0, std::move(rest));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    const Index count = selection_.indexed.size();
    if (call.wants(1))
      call.give(
          1, apply_op(std::make_shared<Take>(selection_), with_indices({gradient}, call, count)));
    if (!call.wants(0)) return;
    if (write_ == Write::Add) return call.give(0, gradient);
    const Tensor zeros(zeros_beside(gradient.array()));
    call.give(0, apply_op_in_place(std::make_shared<Put>(selection_, write_),
                                   with_indices({clone(gradient), zeros}, call, count)));
  }

 private:
  Array zeros_beside(const Array& gradient) const {
    return converted(constant(0.0, gradient.device()), gradient.dtype()).expanded(selection_.shape);
  }

  Selection selection_;
  Write write_;
};

/// A selection, with the indices that go with it.
struct Selected {
  Tensor take_from(const Tensor& x, std::optional<Index> frozen_row = {}) const {
    std::vector<Tensor> inputs{x};
    inputs.insert(inputs.end(), indices.begin(), indices.end());
    return apply_op(std::make_shared<Take>(selection, frozen_row), inputs);
  }

  Tensor put_in(const Tensor& x, Tensor values, Write write) const {
    while (values.rank() > selection.shape.size() && values.size(0) == 1)
      values = squeeze(values, 0);
    check_broadcasts_to(selection.op, values.shape(), selection.shape);
    // An assignment takes its values from any device, as copy_ does.
    if (selection.wraps() || values.rank() == 0) values = to(values, x.device());
    std::vector<Tensor> inputs{x, expand(to(values, x.dtype()), selection.shape)};
    inputs.insert(inputs.end(), indices.begin(), indices.end());
    return apply_op_in_place(std::make_shared<Put>(selection, write), inputs);
  }

  Selection selection;
  std::vector<Tensor> indices;
};

Tensor checked_indices(const char* op, const Tensor& indices) {
  if (indices.dtype() != DType::Int64 && indices.dtype() != DType::Int32) {
    fail(ErrorKind::Range, op, ": indices must be int64, but are ", indices.dtype(), " (shape ",
         indices.shape(), "); convert them with .long()");
  }
  return to(indices, DType::Int64);
}

/// Whole slices, chosen along the axes that have an index.
Selected slices(const char* op, const Tensor& x, Inputs indices, bool in_place_of_dims, Form form) {
  if (std::ssize(indices) > x.rank() || std::ranges::none_of(indices, &Tensor::defined)) {
    fail(ErrorKind::Range, op, ": shape ", x.shape(), " takes from 1 to ", x.rank(),
         " indices, but got ", indices.size());
  }
  Dims shape, indexed, walked, common;
  std::vector<Tensor> given;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis < std::ssize(indices) && indices[axis].defined()) {
      indexed.push_back(axis);
      common = broadcast_shapes(op, common, indices[axis].shape());
      const Tensor index = checked_indices(op, indices[axis]);
      // As in PyTorch, a subscript may come from the host.
      given.push_back(form == Form::Subscript && index.device().is_cpu() ? to(index, x.device())
                                                                         : index);
    } else {
      shape.push_back(x.shape()[axis]);
      walked.push_back(axis);
    }
  }
  const int place = in_place_of_dims ? static_cast<int>(indexed[0]) : 0;
  const int trailing = shape.size() - place;
  for (int i = 0; i < common.size(); ++i) {
    shape = shape.with_inserted(place + i, common[i]);
    walked = walked.with_inserted(place + i, -1);
  }
  return {{op, form, shape, indexed, walked, trailing, in_place_of_dims}, std::move(given)};
}

/// One element for each index, chosen along one axis.
Selected elements(const char* op, const Tensor& x, Index dim, const Tensor& indices) {
  const int axis = resolve_axis(op, dim, x.rank());
  bool fits = indices.rank() == x.rank();
  for (int other = 0; fits && other < x.rank(); ++other)
    fits = other == axis || indices.size(other) <= x.size(other);
  if (!fits) {
    fail(ErrorKind::Shape, op, ": the indices (shape ", indices.shape(),
         ") need the input's number of dims, and no greater size outside dim ", axis, " (shape ",
         x.shape(), ")");
  }
  return {{op, Form::Elements, indices.shape(), {axis}, Dims::ascending(x.rank()).with(axis, -1)},
          {checked_indices(op, indices)}};
}

Tensor scattered(const Tensor& x, Index dim, const Tensor& indices, const Operand& values,
                 Write write, bool into_copy) {
  Selected selected = elements("scatter_", x, dim, indices);
  selected.selection.into_copy = into_copy;
  Tensor source = values.beside(x);
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (source.rank() != x.rank() || source.size(axis) < indices.size(axis)) {
      fail(ErrorKind::Shape, "scatter_: the values (shape ", source.shape(),
           ") must cover the indices (shape ", indices.shape(), ")");
    }
    if (source.size(axis) > indices.size(axis))
      source = narrow(source, axis, 0, indices.size(axis));
  }
  return selected.put_in(into_copy ? contiguous_clone(x) : x, source, write);
}

}  // namespace

Tensor take(const Tensor& x, Inputs indices, bool in_place_of_dims) {
  return slices("index", x, indices, in_place_of_dims, Form::Subscript).take_from(x);
}

Tensor put_(const Tensor& x, Inputs indices, bool in_place_of_dims, const Operand& values) {
  return slices("index", x, indices, in_place_of_dims, Form::Subscript)
      .put_in(x, values.beside(x), Write::Overwrite);
}

Tensor index_select(const Tensor& x, Index dim, const Tensor& indices) {
  std::vector<Tensor> per_axis(resolve_axis("index_select", dim, x.rank()));
  per_axis.push_back(indices);
  return slices("index_select", x, per_axis, true, Form::Slices).take_from(x);
}

Tensor gather(const Tensor& x, Index dim, const Tensor& indices) {
  return elements("gather", x, dim, indices).take_from(x);
}

Tensor scatter(const Tensor& x, Index dim, const Tensor& indices, const Operand& values,
               Write write) {
  return scattered(x, dim, indices, values, write, true);
}

Tensor scatter_(const Tensor& x, Index dim, const Tensor& indices, const Operand& values,
                Write write) {
  return scattered(x, dim, indices, values, write, false);
}

Tensor nonzero(const Tensor& x) {
  // The result's size depends on the values, so the host reads them.
  const Tensor flags = to(contiguous(to(x.rank() > 0 ? x : flatten(x), DType::Bool)), Device());
  const auto* flag = static_cast<const std::uint8_t*>(flags.host_data());
  const Index found = flags.numel() - std::count(flag, flag + flags.numel(), 0);
  const int last = flags.rank() - 1;
  const Index width = flags.size(-1);
  // Spare places let the inner loop store every column, and advance only past those that count.
  constexpr Index kRun = 64;
  const Tensor table(Array::empty({found * flags.rank() + kRun}, DType::Int64)
                         .window({found, flags.rank()}, {1, std::max<Index>(found, 1)}, 0));
  auto* const columns = static_cast<Index*>(table.host_data()) + last * found;
  Dims position = Dims::filled(last, 0);
  for (Index next = 0; next < found; flag += width) {
    const Index start = next;
    for (Index column = 0; column < width && next < found;) {
      for (const Index end = std::min(width, column + kRun); column < end; ++column) {
        columns[next] = column;
        next += flag[column] != 0 ? 1 : 0;
      }
    }
    for (int axis = 0; axis < last; ++axis)
      std::fill_n(columns - (last - axis) * found + start, next - start, position[axis]);
    int axis = last - 1;
    for (; axis >= 0 && ++position[axis] == flags.size(axis); --axis) position[axis] = 0;
    if (axis < 0) break;
  }
  return Tensor(moved(table.array().sliced(1, 0, x.rank()), x.device()));
}

std::vector<Tensor> nonzero_by_dim(const Tensor& x) {
  const Tensor table = nonzero(x.rank() > 0 ? x : flatten(x));
  std::vector<Tensor> positions(table.size(1));
  for (Index dim = 0; dim < table.size(1); ++dim) positions[dim] = select(table, 1, dim);
  return positions;
}

std::optional<Index> checked_padding(std::string_view op, const Tensor& table,
                                     std::optional<Index> padding_idx) {
  if (table.rank() != 2)
    fail(ErrorKind::Shape, op, ": the weight must be a matrix, but has shape ", table.shape());
  const Index rows = table.size(0);
  if (padding_idx && (*padding_idx < -rows || *padding_idx >= rows)) {
    fail(ErrorKind::Range, op, ": padding_idx ", *padding_idx, " is out of range for ", rows,
         " rows");
  }
  return padding_idx && *padding_idx < 0 ? *padding_idx + rows : padding_idx;
}

Tensor nn::embedding(const Tensor& indices, const Tensor& weight,
                     std::optional<Index> padding_idx) {
  const std::optional<Index> frozen_row = checked_padding("embedding", weight, padding_idx);
  return slices("embedding", weight, {&indices, 1}, true, Form::Slices)
      .take_from(weight, frozen_row);
}

Tensor nn::one_hot(const Tensor& labels, Index classes) {
  const Tensor indices = unsqueeze(checked_indices("one_hot", labels), -1);
  if (classes == -1) classes = amax(indices).item().integer() + 1;
  const Tensor result =
      zeros(indices.shape().with(labels.rank(), classes), DType::Int64, labels.device());
  return elements("one_hot", result, -1, indices)
      .put_in(result, Operand(1).beside(result), Write::Overwrite);
}

CatalogEntries indexing_entries() {
  // The operands from `first` on, each at the dimension that it indexes.
  const auto indices_from = [](const StoredCall& c, std::size_t first) {
    const std::vector<Index>& dims = c.integers("dims");
    if (dims.size() != c.inputs.size() - first ||
        std::ranges::adjacent_find(dims, std::greater_equal()) != dims.end() || dims[0] < 0) {
      fail(ErrorKind::Value, "'dims' must rise from 0 or more, with one entry for each index");
    }
    std::vector<Tensor> indices(c[0].rank());
    for (std::size_t i = 0; i < dims.size(); ++i)
      indices[resolve_axis("index", dims[i], c[0].rank())] = c[first + i];
    return indices;
  };
  return {{"index", "x indices...", "dims in_place_of_dims",
           [=](const StoredCall& c) {
             return take(c[0], indices_from(c, 1), c.flag("in_place_of_dims"));
           },
           "One index for each of `dims`. Their dimensions go there, or else first"},
          {"index_put", "x values indices...", "dims in_place_of_dims",
           [=](const StoredCall& c) {
             return put_(c.to_overwrite(), indices_from(c, 2), c.flag("in_place_of_dims"), c[1]);
           },
           "x, with the values where `index` reads"},
          {"index_select", "x indices", "dim",
           [](const StoredCall& c) { return index_select(c[0], c.dim(), c[1]); }},
          {"gather", "x indices", "dim",
           [](const StoredCall& c) { return gather(c[0], c.dim(), c[1]); }},
          {"scatter", "x values indices", "dim accumulate", [](const StoredCall& c) {
             const Write write = c.flag("accumulate") ? Write::Add : Write::Overwrite;
             return scatter_(c.to_overwrite(), c.dim(), c[2], c[1], write);
           }}};
}

}  // namespace rushlight
