#include "array/compute.h"

#include "array/storage.h"

namespace rushlight {
namespace {

/// The array as an operand of a loop, broadcast to its shape.
Strided strided(const Array& array, int loop_rank) {
  Strided operand{buffer_of(array), array.dtype(), {}};
  const int added = loop_rank - array.rank();
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.size(axis) != 1) operand.strides[axis + added] = array.strides()[axis];
  }
  return operand;
}

Matrices matrices(const Array& array) {
  const Dims& strides = array.strides();
  const int rank = array.rank();
  return {buffer_of(array), rank == 3 ? strides[0] : 0, strides[rank - 2], strides[rank - 1]};
}

/// Between the host and an accelerator, for two arrays that are laid out alike and dense.
void transfer(const Array& to, const Array& from) {
  const auto in_bytes = [](const Array& array) {
    return Buffer{array.storage()->handle(), array.offset() * size_of(array.dtype())};
  };
  const auto address = [&](const Array& array) {
    return static_cast<std::byte*>(array.storage()->handle()) + in_bytes(array).offset;
  };
  const Index bytes = to.numel() * size_of(to.dtype());
  if (from.device().is_cpu()) {
    dynamic_cast<Accelerator&>(to.device().backend()).upload(in_bytes(to), address(from), bytes);
  } else {
    dynamic_cast<Accelerator&>(from.device().backend())
        .download(address(to), in_bytes(from), bytes);
  }
}

void copy_across(const Array& to, const Array& from) {
  if (!to.device().is_cpu() && !from.device().is_cpu()) return copy(to, moved(from, Device()));
  if (to.shape() == from.shape() && to.dtype() == from.dtype() && to.is_dense())
    return transfer(to, laid_out(from, to.order()));
  copy(to, moved(from, to.device()));
}

bool has_reduce_kernel(DType dtype) {
  return dtype != DType::Int32 && traits_of(dtype).takes_arithmetic;
}

}  // namespace

Loop loop_over(const Array& to, const Variables& from) {
  const int rank = to.rank();
  Loop loop{
      rank,
      {},
      {strided(to, rank), strided(from.x, rank), strided(from.y, rank), strided(from.g, rank)}};
  std::ranges::copy(to.shape(), loop.shape);
  return loop;
}

Buffer buffer_of(const Array& array) {
  return {array.defined() ? array.storage()->handle() : nullptr, array.offset()};
}

const Kernels& kernels_of(const Array& array) { return array.device().backend().kernels(); }

Array floats_beside(const Array& neighbour, const Dims& shape) {
  return Array::empty(shape, neighbour.dtype(), neighbour.device());
}

Array floats_beside(const Array& neighbour, const Dims& shape, const Dims& order) {
  return Array::empty(shape, order, neighbour.dtype(), neighbour.device());
}

Array empty_like(const Array& array, DType dtype) {
  return Array::empty(array.shape(), array.order(), dtype, array.device());
}

Array constant(Scalar value, Device device) {
  Array array = Array::empty({}, value.dtype(), device);
  fill(array, value);
  return array;
}

void fill(const Array& to, Scalar value) {
  if (to.numel() == 0) return;
  kernels_of(to).copy({loop_over(to, {{}}), value.is_real() ? DType::Float64 : DType::Int64,
                       value.real(), value.integer()});
}

void copy(const Array& to, const Array& from, Write write) {
  if (to.numel() == 0) return;
  if (write == Write::Add) return evaluate({Formula::add}, {to, moved(from, to.device())}, to);
  if (to.device() != from.device()) return copy_across(to, from);
  kernels_of(to).copy({loop_over(to, {from}), {}, 0, 0});
}

Array copy_of(const Array& array) {
  Array result = empty_like(array, array.dtype());
  copy(result, array);
  return result;
}

Array converted(const Array& array, DType dtype) {
  if (!array.defined() || array.dtype() == dtype) return array;
  Array result = empty_like(array, dtype);
  copy(result, array);
  return result;
}

Array moved(const Array& array, Device device) {
  if (!array.defined() || array.device() == device) return array;
  Array result = Array::empty(array.shape(), array.order(), array.dtype(), device);
  copy(result, array);
  return result;
}

Array laid_out(const Array& array, const Dims& order) {
  if (!array.defined() || array.is_dense_in(order)) return array;
  Array result = Array::empty(array.shape(), order, array.dtype(), array.device());
  copy(result, array);
  return result;
}

Array contiguous(const Array& array) { return laid_out(array, Dims::ascending(array.rank())); }

Array reshaped(const Array& array, const Dims& shape) {
  if (std::optional<Array> view = array.viewed(shape)) return *std::move(view);
  return reshaped(contiguous(array), shape);
}

void evaluate(const Expression& expression, const Variables& variables, const Array& to,
              Write write) {
  if (to.numel() == 0) return;
  const DType reals = to.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  kernels_of(to).map({loop_over(to, variables), expression.formula, expression.term,
                      expression.arithmetic.value_or(reals), expression.p, expression.q, write});
}

Array reducible(const Array& array) {
  const DType dtype = array.dtype();
  if (has_reduce_kernel(dtype)) return array;
  return converted(array, is_floating(dtype) ? DType::Float32 : DType::Int64);
}

Array reduced(const Array& array, const Dims& axes, Reduction reduction, double divisor) {
  if (!has_reduce_kernel(array.dtype())) {
    return converted(reduced(reducible(array), axes, reduction, divisor),
                     result_of(reduction, array.dtype()));
  }
  const Dims order = array.order();
  Array current = laid_out(array, order);
  // The kernel takes one run of axes that adjoin in memory. Runs go from the innermost outward.
  const auto skipped = [&](int place) { return current.size(static_cast<int>(order[place])) == 1; };
  int last = order.size();
  while (last > 0 && (skipped(last - 1) || !axes.contains(order[last - 1]))) --last;
  int first = last;
  while (first > 0 && (skipped(first - 1) || axes.contains(order[first - 1]))) --first;

  const Dims sizes = array.shape().pick(order);
  Dims shape = array.shape();
  for (int place = first; place < last; ++place) shape[order[place]] = 1;
  const bool is_final = std::ranges::all_of(axes, [&](Index axis) { return shape[axis] == 1; });
  Array result = Array::empty(shape, order, result_of(reduction, array.dtype()), array.device());
  if (result.numel() > 0) {
    kernels_of(array).reduce({reduction, array.dtype(), sizes.slice(0, first).product(),
                              sizes.slice(first, last).product(),
                              sizes.slice(last, sizes.size()).product(), is_final ? divisor : 1,
                              buffer_of(current), buffer_of(result)});
  }
  return is_final ? result : reduced(result, axes, reduction, divisor);
}

Dims broadcast_axes(const Dims& shape, const Dims& target) {
  const int added = target.size() - shape.size();
  Dims axes;
  for (int axis = 0; axis < target.size(); ++axis) {
    if (axis < added || shape[axis - added] != target[axis]) axes.push_back(axis);
  }
  return axes;
}

Array summed_to(const Array& array, const Dims& shape) {
  if (array.shape() == shape) return array;
  return reshaped(reduced(array, broadcast_axes(shape, array.shape()), Reduction::Sum), shape);
}

void multiply(const Array& to, const Array& left, const Array& right, const Array& bias,
              Write write) {
  if (to.numel() == 0) return;
  const Index depth = left.shape().back();
  if (depth == 0) return copy(to, bias.defined() ? bias : constant(0, to.device()), write);
  kernels_of(to).matmul({left.rank() == 3 ? left.size(0) : 1,
                         left.size(left.rank() - 2),
                         depth,
                         right.shape().back(),
                         matrices(left),
                         matrices(right),
                         buffer_of(bias),
                         buffer_of(to),
                         write,
                         {},
                         to.dtype()});
}

}  // namespace rushlight
