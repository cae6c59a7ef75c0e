// Running sums. Those of floats are kept in doubles, so that a long one does not drift.
#include <algorithm>
#include <array>

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::plain {
namespace {

constexpr Index kBandColumns = 256;

/// The sum stays in a register.
template <class Sum, class T>
void scan_column(const T* in, T* out, Index length, Index step) {
  Sum sum = 0;
  for (Index i = 0; i < length; ++i) out[i * step] = static_cast<T>(sum += in[i * step]);
}

/// Neighbouring columns advance together, in vectors.
template <class Sum, class T>
void scan_band(const T* in, T* out, Index length, Index step, Index columns) {
  std::array<Sum, kBandColumns> sums;
  std::fill_n(sums.begin(), columns, 0);
  for (Index i = 0; i < length; ++i) {
    for (Index column = 0; column < columns; ++column)
      out[i * step + column] = static_cast<T>(sums[column] += in[i * step + column]);
  }
}

template <class T, class Sum>
void scan_as(const ScanArgs& args) {
  const Index bands = ceil_div(args.inner, kBandColumns);
  const Index step = args.from_end ? -args.inner : args.inner;
  const auto cycles = static_cast<double>(args.length * (3 + min(args.inner, kBandColumns)));
  parallel_ranges(args.outer * bands, cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      const Index column = task % bands * kBandColumns;
      const Index row = task / bands * args.length + (args.from_end ? args.length - 1 : 0);
      const T* in = data<T>(args.in) + row * args.inner + column;
      T* out = data<T>(args.out) + row * args.inner + column;
      if (args.inner == 1) {
        scan_column<Sum>(in, out, args.length, step);
      } else {
        scan_band<Sum>(in, out, args.length, step, min(kBandColumns, args.inner - column));
      }
    }
  });
}

}  // namespace

void scan(const ScanArgs& args) {
  if (args.dtype == DType::Int64) return scan_as<Index, Index>(args);
  args.dtype == DType::Float32 ? scan_as<float, double>(args) : scan_as<double, double>(args);
}

}  // namespace rushlight::cpu::plain
