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

Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

Window sliding_window(const Sweep& sweep, Index output) {
  const Index start = output * sweep.stride - sweep.padding;
  const auto taps_before = [&](Index position) {
    return std::min(sweep.kernel, ceil_div(std::max<Index>(position - start, 0), sweep.dilation));
  };
  const Index skipped = taps_before(0);
  return {start + skipped * sweep.dilation, taps_before(sweep.in) - skipped, skipped,
          taps_before(sweep.in + sweep.padding)};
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

void reject_index(const char* op, Index index, Index size) {
  fail(ErrorKind::Range, op, ": index ", index, " is out of range for a dimension of size ", size);
}

void reject_label(const char* op, Index label, Index classes) {
  fail(ErrorKind::Range, op, ": label ", label, " is out of range: with ", classes,
       " classes, labels must be from 0 to ", classes - 1);
}

}  // namespace rushlight
