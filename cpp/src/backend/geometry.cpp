#include "backend/geometry.h"

#include <algorithm>
#include <cstdlib>

#include "rushlight/error.h"

namespace rushlight {
namespace {

void copy_axis(const Loop& from, int source, Loop& to, int target) {
  to.shape[target] = from.shape[source];
  for (int i = 0; i < Loop::kOperands; ++i) {
    to.operands[i].strides[target] = from.operands[i].strides[source];
  }
}

void swap_axes(Loop& loop, int a, int b) {
  std::swap(loop.shape[a], loop.shape[b]);
  for (Strided& operand : loop.operands) std::swap(operand.strides[a], operand.strides[b]);
}

/// Drops the axes of size one, and sorts the others by the result's strides.
void sort_axes(Loop& loop) {
  const Index* strides = loop.operands[Loop::kOut].strides;
  int kept = 0;
  for (int axis = 0; axis < loop.rank; ++axis) {
    if (loop.shape[axis] == 1) continue;
    copy_axis(loop, axis, loop, kept);
    for (int i = kept++; i > 0 && std::abs(strides[i - 1]) < std::abs(strides[i]); --i) {
      swap_axes(loop, i - 1, i);
    }
  }
  loop.rank = kept;
}

void merge_axes(Loop& loop) {
  int kept = std::min(loop.rank, 1);
  for (int axis = 1; axis < loop.rank; ++axis) {
    const bool continues = std::ranges::all_of(loop.operands, [&](const Strided& operand) {
      return operand.strides[kept - 1] == operand.strides[axis] * loop.shape[axis];
    });
    if (continues) loop.shape[axis] *= loop.shape[--kept];
    copy_axis(loop, axis, loop, kept++);
  }
  loop.rank = kept;
}

void prepend_unit_axis(Loop& loop) {
  loop.shape[loop.rank] = 1;
  for (Strided& operand : loop.operands) operand.strides[loop.rank] = 0;
  for (int axis = loop.rank++; axis > 0; --axis) swap_axes(loop, axis - 1, axis);
}

/// The inputs first, first + dilation, ... of one pooled output.
struct Window {
  Index first, count;
  Index first_tap;     ///< which tap of the kernel `first` is
  Index padded_count;  ///< also counts cells in the padding
};

Window sliding_window(const Sweep& sweep, Index output) {
  const Index start = output * sweep.stride - sweep.padding;
  const auto taps_before = [&](Index position) {
    return std::min(sweep.kernel, ceil_div(std::max<Index>(position - start, 0), sweep.dilation));
  };
  const Index skipped = taps_before(0);
  return {start + skipped * sweep.dilation, taps_before(sweep.in) - skipped, skipped,
          taps_before(sweep.in + sweep.padding)};
}

void list_windows(const PoolAxis& axis, Window* windows) {
  const Sweep& sweep = axis.sweep;
  Index next = 0;
  for (Index output = 0; output < sweep.out; ++output) {
    if (axis.rule == WindowRule::Sliding) {
      windows[output] = sliding_window(sweep, output);
      continue;
    }
    Index first = next;
    if (axis.rule == WindowRule::Adaptive) {
      first = output * sweep.in / sweep.out;
      next = ceil_div((output + 1) * sweep.in, sweep.out);
    } else {
      // A whole factor needs no floats, whose rounding could move a block's edge.
      const Index factor = sweep.in / sweep.out;
      const bool whole = sweep.in % sweep.out == 0 &&
                         axis.scale == static_cast<float>(1.0 / static_cast<double>(factor));
      const auto source = [&](Index input) {
        if (whole) return input / factor;
        return std::min(static_cast<Index>(static_cast<float>(input) * axis.scale), sweep.out - 1);
      };
      while (next < sweep.in && source(next) == output) ++next;
    }
    windows[output] = {first, next - first, 0, next - first};
  }
}

float link_value(Pooling pooling, const Window& window, Index cell, Index tap_unit) {
  switch (pooling) {
    case Pooling::Max: return static_cast<float>((window.first_tap + cell) * tap_unit);
    case Pooling::Mean: return 1 / static_cast<float>(window.count);
    case Pooling::PaddedMean: return 1 / static_cast<float>(window.padded_count);
    case Pooling::Sum: break;
  }
  return 1;
}

}  // namespace

Loop simplify(const Loop& loop) {
  Loop simple = loop;
  sort_axes(simple);
  merge_axes(simple);
  while (simple.rank < 2) prepend_unit_axis(simple);

  const int last = simple.rank - 1;
  for (const Strided& operand : simple.operands) {
    const Index* unit = std::find(operand.strides, operand.strides + last, 1);
    if (std::abs(operand.strides[last]) > 1 && unit != operand.strides + last) {
      swap_axes(simple, static_cast<int>(unit - operand.strides), last - 1);
      break;
    }
  }
  return simple;
}

Links link(Pooling pooling, const PoolAxis& axis, bool transposed, Index stride, Index tap_unit,
           Scratch& scratch) {
  auto* windows = scratch.take<Window>(axis.sweep.out);
  list_windows(axis, windows);
  const auto for_each_cell = [&](const auto& body) {
    for (Index out = 0; out < axis.sweep.out; ++out) {
      for (Index cell = 0; cell < windows[out].count; ++cell) {
        const Index in = windows[out].first + cell * axis.sweep.dilation;
        body(transposed ? in : out, Link{(transposed ? out : in) * stride,
                                         link_value(pooling, windows[out], cell, tap_unit)});
      }
    }
  };

  // A counting sort by position.
  const Index positions = transposed ? axis.sweep.in : axis.sweep.out;
  auto* starts = scratch.take<Index>(positions + 2);
  for (Index i = 0; i < positions + 2; ++i) starts[i] = 0;
  for_each_cell([&](Index position, Link) { ++starts[position + 2]; });
  for (Index i = 2; i < positions + 2; ++i) starts[i] += starts[i - 1];
  auto* links = scratch.take<Link>(starts[positions + 1]);
  for_each_cell([&](Index position, Link one) { links[starts[position + 1]++] = one; });
  return {starts, links};
}

void reject_probabilities(const char* op, const char* role, double lowest, double highest) {
  fail(ErrorKind::Shape, op, ": ", role, " must lie in [0, 1], but ranges from ", lowest, " to ",
       highest);
}

void reject_zero_divisor() {
  fail(ErrorKind::Value, "ZeroDivisionError: integer division or remainder by zero");
}

void reject_index(const char* op, Index index, Index size) {
  fail(ErrorKind::Range, op, ": index ", index, " is out of range for a dimension of size ", size);
}

void reject_label(const char* op, Index label, Index classes) {
  fail(ErrorKind::Range, op, ": label ", label, " is out of range: with ", classes,
       " classes, labels must be from 0 to ", classes - 1);
}

}  // namespace rushlight
