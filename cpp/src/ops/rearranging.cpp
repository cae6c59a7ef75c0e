// Functions that reorder a tensor or cut it apart, through the views and topk().
#include <algorithm>

#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {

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
