#include "rushlight/dims.h"

#include <numeric>

#include "rushlight/error.h"

namespace rushlight {
namespace {

void check_rank(Index rank) {
  if (rank > kMaxRank) {
    fail(ErrorKind::Shape, "a tensor has at most ", kMaxRank, " dimensions, but got ", rank);
  }
}

}  // namespace

Dims::Dims(std::span<const Index> values) {
  check_rank(std::ssize(values));
  for (const Index value : values) values_[size_++] = value;
}

Dims Dims::filled(int size, Index value) {
  check_rank(size);
  Dims dims;
  dims.size_ = size;
  dims.values_.fill(value);
  return dims;
}

Dims Dims::ascending(int size) {
  Dims dims = filled(size, 0);
  std::iota(dims.values_.begin(), dims.values_.end(), 0);
  return dims;
}

void Dims::push_back(Index value) {
  check_rank(size_ + 1);
  values_[size_++] = value;
}

Dims Dims::with(int axis, Index value) const {
  Dims result = *this;
  result[axis] = value;
  return result;
}

Dims Dims::with_inserted(int axis, Index value) const {
  Dims result = *this;
  result.push_back(value);
  for (int i = size_; i > axis; --i) std::swap(result[i], result[i - 1]);
  return result;
}

Dims Dims::without(int axis) const {
  Dims result;
  for (int i = 0; i < size_; ++i) {
    if (i != axis) result.push_back(values_[i]);
  }
  return result;
}

Dims Dims::pick(const Dims& axes) const {
  Dims result = axes;
  for (Index& axis : result) axis = values_[axis];
  return result;
}

Index Dims::product() const {
  // Zeros are left out of the check, so that no stride of an empty shape can overflow either.
  Index nonzero = 1;
  bool has_zero = false;
  for (const Index value : *this) {
    has_zero |= value == 0;
    if (value != 0 && __builtin_mul_overflow(nonzero, value, &nonzero)) {
      fail(ErrorKind::Shape, "shape ", *this, " has more elements than 64 bits can count");
    }
  }
  return has_zero ? 0 : nonzero;
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) {
  stream << '[';
  for (int i = 0; i < dims.size(); ++i) stream << (i > 0 ? ", " : "") << dims[i];
  return stream << ']';
}

int resolve_axis(std::string_view op, Index dim, int rank) {
  if (dim < -rank || dim >= rank) {
    fail(ErrorKind::Range, op, ": dim ", dim, " is out of range for ", rank, " dimensions");
  }
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

Dims broadcast_shapes(std::string_view op, const Dims& a, const Dims& b) {
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims result = a.size() < b.size() ? b : a;
  for (int i = 0; i < shorter.size(); ++i) {
    Index& size = result[result.size() - shorter.size() + i];
    if (shorter[i] == size || shorter[i] == 1) continue;
    if (size != 1) {
      fail(ErrorKind::Shape, op, ": shapes ", a, " and ", b,
           " do not broadcast: counted from the end, sizes must be equal or 1");
    }
    size = shorter[i];
  }
  return result;
}

Dims inverse(const Dims& order) {
  Dims result = order;
  for (int i = 0; i < order.size(); ++i) result[order[i]] = i;
  return result;
}

Dims with_innermost(const Dims& order, int axis) {
  Dims result = order.without(static_cast<int>(inverse(order)[axis]));
  result.push_back(axis);
  return result;
}

Dims channels_last(int rank) { return with_innermost(Dims::ascending(rank), 1); }

}  // namespace rushlight
