#include "rushlight/subscript.h"

#include <algorithm>

#include "rushlight/error.h"
#include "rushlight/size_watch.h"

namespace rushlight {
namespace {

using Entry = Key::value_type;

/// Null unless the entry is one.
const Tensor* mask_in(const Entry& entry) {
  const auto* tensor = std::get_if<Tensor>(&entry);
  return tensor != nullptr && tensor->dtype() == DType::Bool ? tensor : nullptr;
}

Index dims_consumed(const Entry& entry) {
  if (std::holds_alternative<NewDim>(entry) || std::holds_alternative<Ellipsis>(entry)) return 0;
  const Tensor* mask = mask_in(entry);
  return mask != nullptr ? mask->rank() : 1;
}

Tensor sliced(const Tensor& x, Index dim, const Slice& slice) {
  if (slice.step == 0) fail(ErrorKind::Value, "index: the step of a slice cannot be zero");
  const Index size = x.size(dim);
  const bool rises = slice.step > 0;
  const Index lowest = rises ? 0 : -1;
  const Index highest = lowest + size;
  const auto resolved = [&](std::optional<Index> bound, Index otherwise) {
    if (!bound) return otherwise;
    return std::clamp(*bound < 0 ? *bound + size : *bound, lowest, highest);
  };
  const Index start = resolved(slice.start, rises ? lowest : highest);
  const Index stop = resolved(slice.stop, rises ? highest : lowest);
  if (SizeWatch* watch = SizeWatch::current()) watch->note_slice(slice.start, slice.stop);
  if (rises ? start >= stop : start <= stop) return narrow(x, dim, 0, 0, slice.step);
  return narrow(x, dim, start, (stop - start - (rises ? 1 : -1)) / slice.step + 1, slice.step);
}

/// A key, taken apart into a view and the index tensors that remain to be applied to it.
class SplitKey {
 public:
  SplitKey(Tensor x, const Key& key) : view_(std::move(x)), unnamed_dims_(view_.rank()) {
    Index ellipses = 0;
    for (const Entry& entry : key) {
      unnamed_dims_ -= dims_consumed(entry);
      if (std::holds_alternative<Ellipsis>(entry)) ++ellipses;
    }
    if (unnamed_dims_ < 0 || ellipses > 1) {
      fail(ErrorKind::Range, "index: shape ", view_.shape(), " takes at most ", view_.rank(),
           " indices and one ..., but got ", view_.rank() - unnamed_dims_, " and ", ellipses);
    }
    for (const Entry& entry : key) std::visit([&](const auto& held) { apply(held); }, entry);
    // Last, so that the rank never rises above the result's.
    for (const Index dim : new_dims_) view_ = unsqueeze(view_, dim);
  }

  Tensor read() const { return has_indices() ? take(view_, indices_, adjoining()) : view_; }

  void write(const Operand& values) const {
    has_indices() ? put_(view_, indices_, adjoining(), values) : copy_(view_, values);
  }

 private:
  /// The view's dimension that the next entry applies to.
  Index next_dim() const { return std::ssize(indices_) - std::ssize(new_dims_); }

  void apply(Index position) { view_ = select(view_, next_dim(), position); }

  void apply(const Slice& slice) {
    view_ = sliced(view_, next_dim(), slice);
    indices_.emplace_back();
  }

  void apply(Ellipsis /*entry*/) { indices_.resize(indices_.size() + unnamed_dims_); }

  void apply(NewDim /*entry*/) {
    new_dims_.push_back(std::ssize(indices_));
    indices_.emplace_back();
  }

  void apply(const Tensor& tensor) {
    if (is_floating(tensor.dtype())) {
      fail(ErrorKind::Range,
           "index: only integers, slices, None, ..., and arrays of integers or bools can index, "
           "but got ",
           tensor.dtype(), " values");
    }
    if (tensor.dtype() == DType::Bool) return apply_mask(tensor);
    if (tensor.rank() == 0) return apply(tensor.item().integer());
    indices_.push_back(tensor);
  }

  void apply_mask(const Tensor& mask) {
    const int dim = static_cast<int>(next_dim());
    if (mask.shape() != view_.shape().slice(dim, dim + mask.rank())) {
      fail(ErrorKind::Range, "index: a mask of shape ", mask.shape(), " does not fit dim ", dim,
           " of shape ", view_.shape());
    }
    if (mask.rank() == 0) view_ = unsqueeze(view_, dim);
    for (Tensor& positions : nonzero_by_dim(mask)) indices_.push_back(std::move(positions));
  }

  bool has_indices() const { return std::ranges::any_of(indices_, &Tensor::defined); }

  /// Whether no whole dimension lies between two indexed ones.
  bool adjoining() const {
    const auto first = std::ranges::find_if(indices_, &Tensor::defined);
    return std::ranges::is_partitioned(first, indices_.end(), &Tensor::defined);
  }

  Tensor view_;
  Index unnamed_dims_;  ///< those that an ellipsis stands for
  std::vector<Index> new_dims_;
  std::vector<Tensor> indices_;  ///< for each dim of the view so far; undefined for a whole one
};

}  // namespace

Tensor subscript(const Tensor& x, const Key& key) {
  const Tensor result = SplitKey(x, key).read();
  // Even x[...] is a new view, with hooks and a gradient of its own.
  return result.is(x) ? permute(x, Dims::ascending(x.rank())) : result;
}

void assign(const Tensor& x, const Key& key, const Operand& values) {
  const Tensor* mask = key.size() == 1 ? mask_in(key[0]) : nullptr;
  if (values.number() && mask != nullptr && mask->shape() == x.shape() &&
      mask->device() == x.device() && x.dtype() == DType::Float32) {
    masked_fill_(x, *mask, values);  // which needs no list of positions
  } else {
    SplitKey(x, key).write(values);
  }
}

}  // namespace rushlight
