#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string_view>

#include "rushlight/types.h"

namespace rushlight {

/// One integer per axis, held without allocation: a shape, strides, or an order of axes.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<Index> values) : Dims(std::span(values.begin(), values.size())) {}
  explicit Dims(std::span<const Index> values);
  static Dims filled(int size, Index value);
  /// 0, 1, ..., size - 1: the order of axes in a contiguous array.
  static Dims ascending(int size);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Index& operator[](Index axis) { return values_[axis]; }
  Index operator[](Index axis) const { return values_[axis]; }
  Index& back() { return values_[size_ - 1]; }
  Index back() const { return values_[size_ - 1]; }
  Index* begin() { return values_.data(); }
  Index* end() { return begin() + size_; }
  const Index* begin() const { return values_.data(); }
  const Index* end() const { return begin() + size_; }

  void push_back(Index value);
  Dims with(int axis, Index value) const;
  Dims with_inserted(int axis, Index value) const;
  Dims without(int axis) const;
  Dims slice(int first, int last) const { return Dims(std::span(begin() + first, begin() + last)); }
  /// The values at the positions that `axes` lists.
  Dims pick(const Dims& axes) const;
  bool contains(Index value) const { return std::find(begin(), end(), value) != end(); }
  /// Fails if the result does not fit an Index.
  Index product() const;

  friend bool operator==(const Dims& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<Index, kMaxRank> values_{};
  int size_ = 0;
};

std::ostream& operator<<(std::ostream& stream, const Dims& dims);

/// Counts a negative `dim` from the end, and fails in the name of `op` if it is out of range.
int resolve_axis(std::string_view op, Index dim, int rank);

/// The shape that both broadcast to, by NumPy's rule.
Dims broadcast_shapes(std::string_view op, const Dims& a, const Dims& b);

/// The permutation that undoes `order`.
Dims inverse(const Dims& order);

/// The order of axes that puts `axis` innermost and leaves the others as they are.
Dims with_innermost(const Dims& order, int axis);

/// The order in which convolutions, pools and norms lay out (N, C, ...) in memory.
Dims channels_last(int rank);

}  // namespace rushlight
