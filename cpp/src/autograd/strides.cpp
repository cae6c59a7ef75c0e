#include "autograd/strides.h"

#include <cstdlib>
#include <utility>

namespace rushlight {
namespace {

/// Positive if axis `a` lies outside `b`, negative if inside, and zero if the strides do not tell.
Index compare_axes(const Array& operand, const Dims& shape, Index a, Index b) {
  const auto stride_of = [&](Index axis) -> Index {
    const Index own = axis - (shape.size() - operand.rank());
    return own >= 0 && operand.shape()[own] == shape[axis] ? std::abs(operand.strides()[own]) : 0;
  };
  if (stride_of(a) == 0 || stride_of(b) == 0) return 0;
  if (stride_of(a) != stride_of(b)) return stride_of(a) - stride_of(b);
  return shape[a] > shape[b] ? 1 : 0;
}

/// An insertion sort from the innermost axis outward, which steps over undecided pairs.
template <class Compare>
Dims sorted_axes(int rank, const Compare& compare) {
  Dims order = Dims::ascending(rank);
  for (int next = rank - 2; next >= 0; --next) {
    for (int place = next, inner = next + 1; inner < rank; ++inner) {
      const Index verdict = compare(order[inner], order[place]);
      if (verdict < 0) break;
      if (verdict > 0) std::swap(order[std::exchange(place, inner)], order[inner]);
    }
  }
  return order;
}

}  // namespace

Dims row_major_strides(const Dims& shape) {
  return dense_strides(shape, Dims::ascending(shape.size()));
}

bool has_row_major_strides(const Array& array) {
  Index stride = 1;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (array.strides()[axis] != stride) return false;
    stride *= std::max<Index>(array.size(axis), 1);
  }
  return true;
}

Dims preserved_strides(const Array& array) {
  if (has_row_major_strides(array)) return array.strides();
  Dims strides = array.strides();
  for (Index& stride : strides) stride = std::abs(stride);
  if (array.window(array.shape(), strides, 0).is_dense()) return strides;
  return dense_strides(array.shape(), sorted_axes(array.rank(), [&](Index a, Index b) {
                         return compare_axes(array, array.shape(), a, b);
                       }));
}

Dims elementwise_strides(Inputs operands, const Dims& shape) {
  const auto all_are = [&](const auto& test) {
    return std::ranges::all_of(operands, [&](const Tensor& operand) {
      return !operand.defined() || (operand.shape() == shape && test(operand.array()));
    });
  };
  if (all_are([](const Array& x) { return x.is_contiguous(); })) return row_major_strides(shape);
  if (shape.size() == 4 && all_are([](const Array& x) { return x.is_dense_in(channels_last(4)); }))
    return image_strides(shape, true);
  const Array& first = operands[0].array();
  if (all_are([&](const Array& x) { return x.is_dense() && x.strides() == first.strides(); }))
    return preserved_strides(first);
  return dense_strides(shape, sorted_axes(shape.size(), [&](Index a, Index b) {
                         Index verdict = 0;
                         for (const Tensor& operand : operands) {
                           if (verdict == 0 && operand.defined())
                             verdict = compare_axes(operand.array(), shape, a, b);
                         }
                         return verdict;
                       }));
}

Dims gradient_strides(const Tensor& tensor) {
  const Array& array = tensor.array();
  const bool has_own = has_row_major_strides(array) || (tensor.is_leaf() && array.is_dense());
  return has_own ? preserved_strides(array) : row_major_strides(array.shape());
}

bool suggests_channels_last(const Array& array) {
  if ((array.rank() != 4 && array.rank() != 5) || array.numel() == 0) return false;
  const Index channel_stride = array.strides()[1];
  const Dims order = channels_last(array.rank());
  Index reach = 1;  // of the axes inside the next
  for (int place = array.rank() - 1; place >= 0; --place) {
    const Index stride = array.strides()[order[place]];
    // An image of a single value could lie either way.
    if (stride < reach || (place == 0 && reach == channel_stride)) return false;
    reach = stride * array.shape()[order[place]];
  }
  return true;
}

Dims image_strides(const Dims& shape, bool is_channels_last) {
  return is_channels_last ? dense_strides(shape, channels_last(shape.size()))
                          : row_major_strides(shape);
}

}  // namespace rushlight
