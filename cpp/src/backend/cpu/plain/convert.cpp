#include <Eigen/Core>

#include "backend/cpu/kernels/conversions.h"
#include "backend/cpu/plain/plain.h"

namespace rushlight::cpu::plain {
namespace {

template <class Body>
void with_element_type(DType dtype, const Body& body) {
  with_arithmetic_type(dtype, body, [&] {
    if (dtype == DType::Int8) body(std::int8_t{});
    if (dtype == DType::Int16) body(std::int16_t{});
    if (dtype == DType::Float16) body(Eigen::half{});
    if (dtype == DType::BFloat16) body(Eigen::bfloat16{});
  });
}

}  // namespace

void convert(const Tile& to, const Tile& from, Index rows, Index columns) {
  with_element_type(to.dtype, [&]<class To>(To) {
    with_element_type(from.dtype,
                      [&]<class From>(From) { convert_tile<To, From>(to, from, rows, columns); });
  });
}

}  // namespace rushlight::cpu::plain
