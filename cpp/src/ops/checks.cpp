#include "ops/checks.h"

namespace rushlight {

void check_float(std::string_view op, std::string_view role, const Array& array) {
  if (!array.defined())
    fail(ErrorKind::DType, op, ": ", role, " must be a tensor, but none was given");
  if (array.dtype() != DType::Float32) {
    fail(ErrorKind::DType, op, ": ", role, " must be float32, but is ", array.dtype(), " (shape ",
         array.shape(), "); convert it with .float()");
  }
}

void check_optional_vector(std::string_view op, std::string_view role, const Array& array,
                           Index size) {
  if (!array.defined()) return;
  check_float(op, role, array);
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
  if (!traits_of(array.dtype()).takes_arithmetic || array.dtype() == DType::Float64 ||
      array.dtype() == DType::Int32) {
    fail(ErrorKind::DType, op, ": a ", array.dtype(), " tensor (shape ", array.shape(),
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
