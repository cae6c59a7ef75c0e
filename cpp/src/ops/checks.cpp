#include "ops/checks.h"

namespace rushlight {

void check_float(std::string_view op, std::string_view role, const Array& array, DType wanted) {
  if (!array.defined())
    fail(ErrorKind::DType, op, ": ", role, " must be a tensor, but none was given");
  if (array.dtype() != wanted) {
    fail(ErrorKind::DType, op, ": ", role, " must be ", wanted, ", but is ", array.dtype(),
         " (shape ", array.shape(), "); convert it with ",
         wanted == DType::Float32 ? ".float()" : text(".to(rushlight.", wanted, ")"));
  }
}

DType check_real(std::string_view op, std::string_view role, const Array& array) {
  if (array.dtype() != DType::Float64) check_float(op, role, array);
  return array.dtype();
}

void check_optional_vector(std::string_view op, std::string_view role, const Array& array,
                           Index size, DType wanted) {
  if (!array.defined()) return;
  check_float(op, role, array, wanted);
  if (array.shape() != Dims{size}) {
    fail(ErrorKind::Shape, op, ": ", role, " must have shape ", Dims{size}, ", but has shape ",
         array.shape());
  }
}

Index positive(std::string_view op, std::string_view name, Index value) {
  if (value < 1) fail(ErrorKind::Value, op, ": ", name, " must be at least 1, but got ", value);
  return value;
}

void check_arithmetic(std::string_view op, const Array& array) {
  if (!array.defined()) fail(ErrorKind::DType, op, ": a tensor is required, but none was given");
  if (!traits_of(array.dtype()).takes_arithmetic) {
    fail(ErrorKind::DType, op, ": a tensor of ", array.dtype(), " (shape ", array.shape(),
         ") can only be held and converted; call ",
         is_floating(array.dtype()) ? ".float()" : ".long()", " first");
  }
}

void check_broadcasts_to(std::string_view op, const Dims& shape, const Dims& target) {
  if (broadcast_shapes(op, target, shape) != target) {
    fail(ErrorKind::Shape, op, ": shape ", shape, " does not broadcast to shape ", target);
  }
}

Dims class_order(const Array& scores, int axis) {
  constexpr Index kShortestRun = 16;
  constexpr Index kMostClasses = 1024;  // beyond which a strided walk falls out of the cache
  const Dims rows = Dims::ascending(scores.rank());
  const bool stays = scores.order() == rows && scores.size(axis) <= kMostClasses &&
                     scores.shape().slice(axis + 1, scores.rank()).product() >= kShortestRun;
  return stays ? rows : with_innermost(rows, axis);
}

}  // namespace rushlight
