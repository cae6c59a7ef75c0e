// Softmax and the negative log-likelihood, along the rows of [rows, classes].
#include "backend/cpu/kernels/functions.h"
#include "backend/geometry.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

template <class Body>
void for_each_row(Index rows, Index length, double cycles_per_vector, const Body& body) {
  const double cycles = cycles_for(round_up(length, kLanes), cycles_per_vector) + 30;
  parallel_ranges(rows, cycles, [&](Range range) __attribute__((flatten)) {
    for (Index row = range.first; row < range.last; ++row) body(row * length);
  });
}

/// Calls body(row, label, weight) for each row. An ignored row has the label -1.
template <class Body>
void for_each_label(const NllArgs& args, double cycles, const Body& body) {
  const Index* labels = data<Index>(args.labels);
  const float* weights = data(args.class_weights);
  parallel_ranges(args.rows, cycles, [&](Range range) {
    for (Index row = range.first; row < range.last; ++row) {
      const Index label = labels[row];
      if (label == args.ignored_label) {
        body(row, -1, 0.0F);
      } else if (label < 0 || label >= args.classes) {
        reject_label(args.op, label, args.classes);
      } else {
        body(row, label, weights != nullptr ? weights[label] : 1.0F);
      }
    }
  });
}

}  // namespace

void softmax(const SoftmaxArgs& args) {
  const Index length = args.length;
  for_each_row(args.rows, length, 25, [&](Index start) {
    const float* x = data(args.x) + start;
    float* y = data(args.y) + start;
    Vec tops = -kInfinity;
    for_each_vector(
        length, [&](Index i, auto lanes) { tops = at_least(tops, lanes.load_or(x + i, tops)); });
    const Vec top = packet::predux_max(tops.lanes);

    if (args.logarithm) {
      const Vec log_sum = log(sum_row(length, [&](Index i, auto lanes) {
        return exp(lanes.load_or(x + i, -kInfinity) - top);
      }));
      // Subtracting the two apart keeps the small one when the scores are huge.
      for_each_vector(length, [&](Index i, auto lanes) {
        lanes.store(y + i, (lanes.load(x + i) - top) - log_sum);
      });
    } else {
      const Vec inverse = 1 / sum_row(length, [&](Index i, auto lanes) {
                            const Vec power = exp(lanes.load_or(x + i, -kInfinity) - top);
                            lanes.store(y + i, power);
                            return power;
                          });
      for_each_vector(
          length, [&](Index i, auto lanes) { lanes.store(y + i, lanes.load(y + i) * inverse); });
    }
  });
}

void softmax_gradient(const SoftmaxArgs& args) {
  const Index length = args.length;
  const bool logarithm = args.logarithm;
  for_each_row(args.rows, length, logarithm ? 20 : 6, [&](Index start) {
    const float* y = data(args.y) + start;
    const float* dy = data(args.dy) + start;
    float* dx = data(args.x) + start;
    const Vec sum = sum_row(length, [&](Index i, auto lanes) {
      return logarithm ? lanes.load(dy + i) : lanes.load(dy + i) * lanes.load(y + i);
    });
    for_each_vector(length, [&](Index i, auto lanes) {
      const Vec g = lanes.load(dy + i);
      const Vec out = lanes.load(y + i);
      put(lanes, dx + i, logarithm ? g - exp(out) * sum : out * (g - sum), args.write);
    });
  });
}

void nll(const NllArgs& args) {
  const float* scores = data(args.scores);
  float* losses = data(args.losses);
  float* row_weights = data(args.row_weights);
  for_each_label(args, 6, [&](Index row, Index label, float weight) {
    losses[row] = label < 0 ? 0 : -weight * scores[row * args.classes + label];
    if (row_weights != nullptr) row_weights[row] = weight;
  });
}

void nll_gradient(const NllArgs& args) {
  float* scores = data(args.scores);
  const float* losses = data(args.losses);
  for_each_label(args, cycles_for(args.classes, 2) + 6, [&](Index row, Index label, float weight) {
    fill(scores + row * args.classes, args.classes, 0);
    if (label >= 0) scores[row * args.classes + label] = -weight * losses[row];
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
