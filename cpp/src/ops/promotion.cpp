#include "ops/promotion.h"
#include "rushlight/error.h"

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

void check_holds(std::string_view op, DType dtype, Scalar number) {
  if (kind_of(dtype) != NumberKind::Integer || dtype == DType::Int64) return;
  const bool is_signed = dtype != DType::UInt8;
  const auto most =
      static_cast<double>((Index{1} << (8 * size_of(dtype) - (is_signed ? 1 : 0))) - 1);
  if (!(number.real() <= most && number.real() >= -most - (is_signed ? 1 : 0)))
    fail(ErrorKind::Value, op, ": ", number.real(), " is outside the range of ", dtype);
}

}  // namespace rushlight
