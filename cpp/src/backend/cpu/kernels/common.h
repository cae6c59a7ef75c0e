// This folder is compiled once per instruction set, each time into a namespace of its own. The
// linker keeps one copy of any inline function that two builds share, and that copy could hold
// instructions that the processor lacks. So no std:: containers or algorithms are used here.
#pragma once

#include "backend/cpu/plain/plain.h"
#include "backend/kernels.h"
#include "core/scratch.h"
#include "core/thread_pool.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

RUSHLIGHT_KERNELS(RUSHLIGHT_DECLARE_KERNEL)
/// As map(), without the formulas' derivatives.
void map_values(const MapArgs& args);

constexpr Index min(Index a, Index b) { return a < b ? a : b; }
constexpr Index max(Index a, Index b) { return a < b ? b : a; }
constexpr Index clamp(Index value, Index low, Index high) { return max(low, min(value, high)); }
constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }
constexpr Index gcd(Index a, Index b) { return b == 0 ? a : gcd(b, a % b); }

/// Null for an absent operand.
template <class T = float>
T* data(Buffer buffer) {
  return buffer.handle == nullptr ? nullptr : static_cast<T*>(buffer.handle) + buffer.offset;
}

struct Range {
  Index first, last;
  Index size() const { return last - first; }
};

/// One of `parts` nearly equal parts of 0 .. count.
inline Range part_of(Index count, Index part, Index parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

/// Calls body(piece) for each piece. `cycles` estimates the time of them all on one core.
template <class Body>
void parallel_for(Index pieces, double cycles, const Body& body) {
  run_job(job_of(body, pieces, cycles));
}

/// Calls body(range) on ranges that cover 0 .. count, and that depend on the arguments alone.
template <class Body>
void parallel_ranges(Index count, double cycles_each, const Body& body) {
  constexpr double kCyclesPerPiece = 4'000;
  constexpr Index kMostPieces = 128;
  const double cycles = static_cast<double>(count) * cycles_each;
  const Index wanted = static_cast<Index>(cycles / kCyclesPerPiece) + 1;
  const Index pieces = min(min(wanted, kMostPieces), count);
  parallel_for(pieces, cycles, [&](Index piece) { body(part_of(count, piece, pieces)); });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
