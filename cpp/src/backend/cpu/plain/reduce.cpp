// Reductions of [outer, length, inner] along the middle.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::plain {
namespace {

constexpr Index kBandColumns = 64;
using Band = std::array<double, kBandColumns>;

/// Whether `candidate` takes the place of `best`. The first NaN beats everything.
template <class Order>
bool beats(double candidate, double best) {
  return Order{}(candidate, best) || (std::isnan(candidate) && !std::isnan(best));
}

template <class Order>
constexpr auto kExtreme = [](double a, double b) { return beats<Order>(b, a) ? b : a; };

/// Combines rows that lie `stride` apart into out[0 .. columns). Halving keeps a sum accurate.
template <class Combine>
void fold_rows(const double* in, Index rows, Index stride, Index columns, Combine combine,
               double* __restrict out) {
  constexpr Index kShortRun = 64;
  if (rows > kShortRun) {
    Band rest;
    fold_rows(in, rows / 2, stride, columns, combine, out);
    fold_rows(in + rows / 2 * stride, rows - rows / 2, stride, columns, combine, rest.data());
    std::transform(out, out + columns, rest.begin(), out, combine);
    return;
  }
  for (Index column = 0; column < columns; ++column) {
    double total = rows > 0 ? in[column] : 0;
    for (Index row = 1; row < rows; ++row) total = combine(total, in[row * stride + column]);
    out[column] = total;
  }
}

template <class Combine>
void fold(const ReduceArgs& args, Combine combine) {
  const Index bands = ceil_div(args.inner, kBandColumns);
  const auto cycles = static_cast<double>(2 * args.length * min(args.inner, kBandColumns) + 20);
  parallel_ranges(args.outer * bands, cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      const Index item = task / bands;
      const Index first = task % bands * kBandColumns;
      const Index columns = min(kBandColumns, args.inner - first);
      double* out = data<double>(args.out) + item * args.inner + first;
      fold_rows(data<double>(args.in) + item * args.length * args.inner + first, args.length,
                args.inner, columns, combine, out);
      for (Index i = 0; i < columns; ++i) out[i] /= args.divisor;
    }
  });
}

template <class Order>
void locate(const ReduceArgs& args) {
  parallel_ranges(args.outer, static_cast<double>(2 * args.length + 10), [&](Range range) {
    for (Index row = range.first; row < range.last; ++row) {
      const double* values = data<double>(args.in) + row * args.length;
      Index best = 0;
      for (Index i = 1; i < args.length; ++i) {
        if (beats<Order>(values[i], values[best])) best = i;
      }
      data<Index>(args.out)[row] = best;
    }
  });
}

}  // namespace

void reduce(const ReduceArgs& args) {
  switch (args.reduction) {
    case Reduction::Sum: return fold(args, std::plus());
    case Reduction::Max: return fold(args, kExtreme<std::greater<>>);
    case Reduction::Min: return fold(args, kExtreme<std::less<>>);
    case Reduction::ArgMax: return locate<std::greater<>>(args);
    case Reduction::ArgMin: return locate<std::less<>>(args);
  }
}

}  // namespace rushlight::cpu::plain
