// Softmax along the middle axis of [outer, length, inner].
#include <algorithm>
#include <cmath>

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::plain {
namespace {

/// Calls body(first, last) for each row. Its elements lie `inner` apart.
template <class Body>
void for_each_row(const SoftmaxArgs& args, const Body& body) {
  parallel_ranges(args.outer * args.inner, static_cast<double>(30 * args.length), [&](Range range) {
    for (Index row = range.first; row < range.last; ++row) {
      const Index first = row / args.inner * args.length * args.inner + row % args.inner;
      body(first, first + args.length * args.inner);
    }
  });
}

}  // namespace

void softmax(const SoftmaxArgs& args) {
  const auto* x = data<double>(args.x);
  auto* y = data<double>(args.y);
  for_each_row(args, [&](Index first, Index last) {
    double top = x[first];
    for (Index i = first; i < last; i += args.inner) top = std::max(top, x[i]);
    double sum = 0;
    for (Index i = first; i < last; i += args.inner) {
      const double power = std::exp(x[i] - top);
      y[i] = args.logarithm ? x[i] - top : power;
      sum += power;
    }
    const double log_sum = std::log(sum);
    for (Index i = first; i < last; i += args.inner)
      y[i] = args.logarithm ? y[i] - log_sum : y[i] / sum;
  });
}

void softmax_gradient(const SoftmaxArgs& args) {
  const auto* y = data<double>(args.y);
  const auto* dy = data<double>(args.dy);
  auto* dx = data<double>(args.x);
  for_each_row(args, [&](Index first, Index last) {
    double sum = 0;
    for (Index i = first; i < last; i += args.inner) sum += args.logarithm ? dy[i] : dy[i] * y[i];
    for (Index i = first; i < last; i += args.inner) {
      const double slope = args.logarithm ? dy[i] - std::exp(y[i]) * sum : y[i] * (dy[i] - sum);
      dx[i] = args.write == Write::Add ? dx[i] + slope : slope;
    }
  });
}

}  // namespace rushlight::cpu::plain
