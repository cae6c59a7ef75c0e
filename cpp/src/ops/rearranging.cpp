// Functions that reorder a tensor, repeat it or cut it apart, through other ops.
#include "rushlight/rearranging.h"

#include <algorithm>
#include <array>

#include "autograd/watcher.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

Tensor rolled(const Tensor& x, Index shift, Index dim) {
  const int axis = resolve_axis("roll", dim, x.rank());
  const Index size = x.size(axis);
  // Where the cut falls is no sum or product of sizes, so a graph computes the positions.
  if (Watcher::current() != nullptr)
    return index_select(x, axis, remainder(arange(0, size, 1, x.device()) - shift, size));
  const Index moved = size > 0 ? (shift % size + size) % size : 0;
  return cat(std::array{narrow(x, axis, size - moved, moved), narrow(x, axis, 0, size - moved)},
             axis);
}

void check_output_size(std::optional<Index> output_size, Index size) {
  if (output_size && *output_size != size) {
    fail(ErrorKind::Shape, "repeat_interleave: output_size is ", *output_size,
         ", but the repeats add up to ", size);
  }
}

void check_repeats(Index repeats) {
  if (repeats < 0)
    fail(ErrorKind::Value, "repeat_interleave: repeats cannot be negative, but got ", repeats);
}

/// The sum of the repeats, which the host reads and checks.
Index total_of(const Tensor& repeats, std::optional<Index> output_size) {
  Index total = 0;
  for (const Index count : repeats.to_vector<Index>()) {
    check_repeats(count);
    if (__builtin_add_overflow(total, count, &total))
      fail(ErrorKind::Shape, "repeat_interleave: the repeats add up to too much");
  }
  check_output_size(output_size, total);
  return total;
}

}  // namespace

Tensor roll(const Tensor& x, const Dims& shifts, const Dims& dims) {
  if (dims.empty() && shifts.size() == 1)
    return reshape(rolled(flatten(x), shifts[0], 0), x.shape());
  if (shifts.empty() || shifts.size() != dims.size())
    fail(ErrorKind::Shape, "roll: needs one shift for each dim, but got ", shifts, " and ", dims);
  Tensor result = x;
  for (int i = 0; i < dims.size(); ++i) result = rolled(result, shifts[i], dims[i]);
  return result;
}

Tensor repeat_interleave(const Tensor& x, Index repeats, std::optional<Index> dim,
                         std::optional<Index> output_size) {
  if (!dim) return repeat_interleave(flatten(x), repeats, 0, output_size);
  const int axis = resolve_axis("repeat_interleave", *dim, x.rank());
  check_repeats(repeats);
  const Index size = Dims{x.size(axis), repeats}.product();
  check_output_size(output_size, size);
  const Dims blocks{x.shape().slice(0, axis + 1).product(), 1,
                    x.shape().slice(axis + 1, x.rank()).product()};
  return reshape(row_major_copy(expand(reshape(x, blocks), blocks.with(1, repeats))),
                 x.shape().with(axis, size));
}

Tensor repeat_interleave(const Tensor& x, const Tensor& repeats, std::optional<Index> dim,
                         std::optional<Index> output_size) {
  if (!dim) return repeat_interleave(flatten(x), repeats, 0, output_size);
  const int axis = resolve_axis("repeat_interleave", *dim, x.rank());
  if (repeats.rank() > 1 || (repeats.numel() != 1 && repeats.numel() != x.size(axis))) {
    fail(ErrorKind::Shape, "repeat_interleave: the repeats (shape ", repeats.shape(),
         ") must be one number, or one for each position along dim ", axis, " of shape ",
         x.shape());
  }
  return index_select(x, axis, repeated_indices(expand(repeats, {x.size(axis)}), output_size));
}

Tensor repeated_indices(const Tensor& repeats, std::optional<Index> output_size) {
  if (repeats.rank() != 1)
    fail(ErrorKind::Shape, "repeat_interleave: the repeats must be a vector, but have shape ",
         repeats.shape());
  if (repeats.dtype() != DType::Int64 && repeats.dtype() != DType::Int32)
    fail(ErrorKind::DType, "repeat_interleave: the repeats must be int64, but are ",
         repeats.dtype());
  const bool stays_unread = output_size && Watcher::current() != nullptr;
  const Index total = stays_unread ? *output_size : total_of(repeats, output_size);
  Tensor ends = cumsum(repeats, 0);
  if (stays_unread) {
    // A graph then meets an index out of range, if the repeats are wrong.
    ends = masked_fill(ends, bitwise_or(lt(repeats, 0), ne(sum(repeats), total)), total + 1);
  }
  // The index of a position is the number of runs that have ended by then.
  const Tensor endings =
      scatter_(zeros({total + 1}, DType::Int64, repeats.device()), 0, ends, 1, Write::Add);
  return to(cumsum(narrow(endings, 0, 0, total), 0), repeats.dtype());
}

Tensor flip(const Tensor& x, const Dims& dims) {
  if (x.rank() == 0) return squeeze(flip(unsqueeze(x, 0), dims), 0);
  Tensor flipped = x;
  for (const Index dim : dims)
    flipped = narrow(flipped, dim, std::max<Index>(x.size(dim) - 1, 0), x.size(dim), -1);
  return clone(flipped);
}

Tensor t(const Tensor& x) {
  if (x.rank() > 2)
    fail(ErrorKind::Shape, "t: needs at most two dimensions, but got shape ", x.shape());
  return transpose(x, 0, -1);
}

Tensor reverse_dims(const Tensor& x) {
  Dims reversed = Dims::ascending(x.rank());
  std::ranges::reverse(reversed);
  return permute(x, reversed);
}

std::vector<Tensor> chunk(const Tensor& x, Index chunks, Index dim) {
  if (chunks < 1) fail(ErrorKind::Value, "chunk: there must be at least one, but got ", chunks);
  return split(x, (x.size(dim) - 1) / chunks + 1, dim);
}

std::vector<Tensor> unbind(const Tensor& x, Index dim) {
  note_plain_size(x, dim);
  std::vector<Tensor> parts(x.size(dim));
  for (Index i = 0; i < x.size(dim); ++i) parts[i] = select(x, dim, i);
  return parts;
}

Chosen sort(const Tensor& x, Index dim, bool descending) {
  return topk(x, x.size(dim), dim, descending);
}

Tensor argsort(const Tensor& x, Index dim, bool descending) {
  return sort(x.detach(), dim, descending).indices;
}

}  // namespace rushlight
