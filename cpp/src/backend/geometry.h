// What kernel arguments mean, worked out once for every backend and instruction set.
#pragma once

#include "backend/kernels.h"
#include "core/scratch.h"

namespace rushlight {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// The same loop with as few axes as possible, but at least two. The last axis is the result's
/// innermost. If an input runs along another axis, that one comes just before it.
Loop simplify(const Loop& loop);

/// One input that an output reads, or the reverse, along one axis.
struct Link {
  Index offset;  ///< of the other end, in floats
  float value;   ///< this axis's part of the tap's number for Max, or else of the divisor's inverse
};

/// The links of position i are links[starts[i] .. starts[i + 1]).
struct Links {
  const Link* of(Index position) const { return links + starts[position]; }
  Index count_of(Index position) const { return starts[position + 1] - starts[position]; }

  Index* starts;
  Link* links;
};

/// Links from outputs to inputs or, if `transposed`, from inputs to outputs.
Links link(Pooling pooling, const PoolAxis& axis, bool transposed, Index stride, Index tap_unit,
           Scratch& scratch);

// The errors that only a kernel can find.
[[noreturn]] void reject_label(const char* op, Index label, Index classes);
[[noreturn]] void reject_zero_divisor();
[[noreturn]] void reject_index(const char* op, Index index, Index size);
[[noreturn]] void reject_probabilities(const char* op, const char* role, double lowest,
                                       double highest);

}  // namespace rushlight
