// Softmax along the classes of [outer, classes, inner].
#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/sums.h"
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// One row, in vectors along it.
struct Along {
  void for_each(const auto& body) const { for_each_vector(length, body); }
  Vec sum(const auto& term) const { return sum_row(length, term); }
  static Vec greatest(Vec candidates) { return packet::predux_max(candidates.lanes); }

  Index length;
};

/// Several rows side by side, one to a lane.
template <class Lanes>
struct Across {
  void for_each(const auto& body) const {
    for (Index i = 0; i < length; ++i) body(i * stride, lanes);
  }
  Vec sum(const auto& term) const {
    return sum_in_runs(length, kShortRun, [&](Range run, Vec& total) {
      for (Index i = run.first; i < run.last; ++i) total += term(i * stride, lanes);
    });
  }
  static Vec greatest(Vec candidates) { return candidates; }

  Index length, stride;
  Lanes lanes;
};

/// Calls body(walk, result, first, second) on all rows, where the walk is Along or Across.
template <class Body>
void for_each_row(const SoftmaxArgs& args, float* result, const float* first, const float* second,
                  double cycles_per_vector, const Body& body) {
  const Index length = args.length;
  if (const Index inner = args.inner; inner > 1) {
    const Index strips = ceil_div(inner, kLanes);
    const double cycles = static_cast<double>(length) * cycles_per_vector + 50;
    return parallel_ranges(args.outer * strips, cycles, [&](Range range) __attribute__((flatten)) {
      for (Index strip = range.first; strip < range.last; ++strip) {
        const Index column = strip % strips * kLanes;
        const Index start = strip / strips * length * inner + column;
        for_each_vector(min(kLanes, inner - column), [&]<class Lanes>(Index /*zero*/, Lanes lanes) {
          body(Across<Lanes>{length, inner, lanes}, result + start, first + start, second + start);
        });
      }
    });
  }
  if (length >= kLanes) {
    const double cycles = cycles_for(round_up(length, kLanes), cycles_per_vector) + 30;
    return parallel_ranges(args.outer, cycles, [&](Range range) __attribute__((flatten)) {
      for (Index start = range.first * length; start < range.last * length; start += length)
        body(Along{length}, result + start, first + start, second + start);
    });
  }
  // Short rows would leave lanes idle, so they are transposed.
  const double cycles = static_cast<double>(length) * cycles_per_vector + 100;
  parallel_ranges(ceil_div(args.outer, kLanes), cycles, [&](Range range) __attribute__((flatten)) {
    float turned[3][kLanes * kLanes] = {};
    for (Index row = range.first * kLanes; row < range.last * kLanes; row += kLanes) {
      const Index rows = min(kLanes, args.outer - row);
      const auto turn = [&](float* to, const float* from) {
        copy_tile(float_tile(to, kLanes, 1), float_tile(from + row * length, 1, length), length,
                  rows);
      };
      if (args.write == Write::Add) turn(turned[0], result);
      turn(turned[1], first);
      if (second != first) turn(turned[2], second);
      body(Across<Whole>{length, kLanes, {}}, turned[0], turned[1],
           turned[second != first ? 2 : 1]);
      copy_tile(float_tile(result + row * length, length, 1), float_tile(turned[0], 1, kLanes),
                rows, length);
    }
  });
}

}  // namespace

void softmax(const SoftmaxArgs& args) {
  if (args.dtype == DType::Float64) return plain::softmax(args);
  const bool logarithm = args.logarithm;
  const auto body = [=](auto row, float* y, const float* x, const float* /*unused*/) {
    Vec tops = -kInfinity;
    row.for_each([&](Index i, auto lanes) { tops = at_least(tops, lanes.load_or(x + i, tops)); });
    const Vec top = row.greatest(tops);
    const Vec sum = row.sum([&](Index i, auto lanes) {
      const Vec power = exp(lanes.load_or(x + i, -kInfinity) - top);
      if (!logarithm) lanes.store(y + i, power);
      return power;
    });
    if (logarithm) {
      // Subtracting the two apart keeps the small one when the scores are huge.
      row.for_each([&, log_sum = log(sum)](Index i, auto lanes) {
        lanes.store(y + i, (lanes.load(x + i) - top) - log_sum);
      });
    } else {
      row.for_each([&, inverse = 1 / sum](Index i, auto lanes) {
        lanes.store(y + i, lanes.load(y + i) * inverse);
      });
    }
  };
  for_each_row(args, data(args.y), data(args.x), data(args.x), 25, body);
}

void softmax_gradient(const SoftmaxArgs& args) {
  if (args.dtype == DType::Float64) return plain::softmax_gradient(args);
  const bool logarithm = args.logarithm;
  const Write write = args.write;
  const auto body = [=](auto row, float* dx, const float* y, const float* dy) {
    const Vec sum = row.sum([&](Index i, auto lanes) {
      return logarithm ? lanes.load(dy + i) : lanes.load(dy + i) * lanes.load(y + i);
    });
    row.for_each([&](Index i, auto lanes) {
      const Vec g = lanes.load(dy + i);
      const Vec out = lanes.load(y + i);
      put(lanes, dx + i, logarithm ? g - exp(out) * sum : out * (g - sum), write);
    });
  };
  for_each_row(args, data(args.x), data(args.y), data(args.dy), logarithm ? 20 : 6, body);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
