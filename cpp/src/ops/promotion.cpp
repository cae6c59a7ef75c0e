#include "ops/promotion.h"

#include <utility>

namespace rushlight {

DType promote(const Array& a, const Array& b) {
  if (kind_of(a.dtype()) == kind_of(b.dtype()) && (a.rank() == 0) != (b.rank() == 0))
    return a.rank() > 0 ? a.dtype() : b.dtype();
  return promote(a.dtype(), b.dtype());
}

DType real_dtype(DType dtype) { return is_floating(dtype) ? dtype : DType::Float32; }

DType computed_as(DType dtype) { return dtype == DType::Float64 ? dtype : DType::Float32; }

DType dtype_beside(Scalar number, DType other) {
  if (number.is_real()) return computed_as(other);
  if (number.dtype() == DType::Bool) return DType::Bool;
  // One that does not fit stays wide, so that it does not wrap around before a comparison.
  const bool fits = (other == DType::UInt8 && std::in_range<std::uint8_t>(number.integer())) ||
                    (other == DType::Int32 && std::in_range<std::int32_t>(number.integer()));
  return fits ? other : DType::Int64;
}

bool can_cast(DType result, DType target) { return kind_of(result) <= kind_of(target); }

}  // namespace rushlight
