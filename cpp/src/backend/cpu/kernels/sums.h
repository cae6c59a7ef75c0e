// Long sums. The error of a running float sum grows with its length, to several percent for
// millions of terms. So terms are added in short runs, and each run then goes into the total with
// Kahan's compensation: what the total's rounding loses is where the next run starts.
#pragma once

#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

/// A running sum of this many terms is within about 5e-7.
inline constexpr Index kShortRun = 32;

/// Moves `run` into `total`, but for the part that rounding would lose.
inline void settle(Vec& total, Vec& run) {
  const Vec sum = total + run;
  const Vec lost = run - (sum - total);
  run = pick(is_nan(0 * lost), 0, lost);
  total = sum;
}

inline void settle(float* totals, float* runs, Index count) {
  for_each_vector(count, [=](Index i, auto lanes) {
    Vec total = lanes.load(totals + i), run = lanes.load(runs + i);
    settle(total, run);
    lanes.store(totals + i, total);
    lanes.store(runs + i, run);
  });
}

/// One vector of sums: add(run, sum) adds to `sum` the terms of a run of 0 .. count.
template <class Add>
[[gnu::always_inline]] inline Vec sum_in_runs(Index count, Index run_length, const Add& add) {
  Vec total = 0, sum = 0;
  for (Index first = 0;; first += run_length) {
    add(Range{first, min(first + run_length, count)}, sum);
    if (first + run_length >= count) return total + sum;
    settle(total, sum);
  }
}

/// Overwrites `size` sums in memory: add(run, sums) adds to `sums` the terms of a run.
template <class Add>
void sum_in_runs(Range terms, Index run_length, float* sums, Index size, const Add& add) {
  fill(sums, size, 0);
  if (terms.size() <= run_length) return add(terms, sums);
  Scratch scratch;
  auto* recent = scratch.take<float>(size);
  fill(recent, size, 0);
  for (Index first = terms.first; first < terms.last; first += run_length) {
    add(Range{first, min(first + run_length, terms.last)}, recent);
    settle(sums, recent, size);
  }
}

/// The sum of term(i, lanes) over a row.
template <class Term>
float sum_row(Index length, const Term& term) {
  return sum_of(sum_in_runs(length, kShortRun * kLanes, [&](Range run, Vec& sum) {
    for_each_vector(run.size(), [&](Index i, auto lanes) { sum += term(run.first + i, lanes); });
  }));
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
