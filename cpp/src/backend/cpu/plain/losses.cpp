#include "backend/cpu/kernels/common.h"
#include "backend/geometry.h"

namespace rushlight::cpu::plain {
namespace {

/// Calls body(row, place of its label's score, weight) for each row. An ignored row's place is -1.
template <class Real, class Body>
void for_each_label(const NllArgs& args, const Body& body) {
  const Index* labels = data<Index>(args.labels);
  const Real* weights = data<Real>(args.class_weights);
  parallel_ranges(args.rows, 6, [&](Range range) {
    Index outer = range.first / args.inner;
    Index inner = range.first % args.inner;
    for (Index row = range.first; row < range.last; ++row) {
      const Index label = labels[row];
      if (label == args.ignored_label) {
        body(row, -1, 0);
      } else if (label < 0 || label >= args.classes) {
        reject_label(args.op, label, args.classes);
      } else {
        body(row, (outer * args.classes + label) * args.inner + inner,
             weights != nullptr ? weights[label] : 1);
      }
      if (++inner == args.inner) {
        inner = 0;
        ++outer;
      }
    }
  });
}

template <class Real>
void nll_of(const NllArgs& args) {
  const auto* scores = data<Real>(args.scores);
  auto* losses = data<Real>(args.losses);
  auto* row_weights = data<Real>(args.row_weights);
  for_each_label<Real>(args, [&](Index row, Index place, Real weight) {
    losses[row] = place < 0 ? 0 : -weight * scores[place];
    if (row_weights != nullptr) row_weights[row] = weight;
  });
}

template <class Real>
void nll_gradient_of(const NllArgs& args) {
  auto* scores = data<Real>(args.scores);
  const auto* losses = data<Real>(args.losses);
  for_each_label<Real>(args, [&](Index row, Index place, Real weight) {
    if (place >= 0) scores[place] = -weight * losses[row];
  });
}

}  // namespace

void nll(const NllArgs& args) {
  args.dtype == DType::Float64 ? nll_of<double>(args) : nll_of<float>(args);
}

void nll_gradient(const NllArgs& args) {
  args.dtype == DType::Float64 ? nll_gradient_of<double>(args) : nll_gradient_of<float>(args);
}

void check_probabilities(const ProbabilityArgs& args) {
  const auto value_of = [&](Buffer buffer) -> double {
    return args.dtype == DType::Float64 ? *data<double>(buffer) : *data<float>(buffer);
  };
  const double lowest = value_of(args.lowest);
  const double highest = value_of(args.highest);
  if (!(lowest >= 0 && highest <= 1)) reject_probabilities(args.op, args.role, lowest, highest);
}

}  // namespace rushlight::cpu::plain
