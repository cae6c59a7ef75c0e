// Reductions of [outer, length, inner] along the middle. A long axis is cut into chunks whose
// results are reduced again, which spreads the work and keeps sums as accurate as pairwise ones.
#include <concepts>

#include "backend/cpu/kernels/strips.h"
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

constexpr Index kByteRun = 256;

std::uint8_t number_of(std::uint8_t byte) { return byte; }
std::uint8_t number_of(Flag flag) { return flag.byte < 1 ? flag.byte : 1; }
Index number_of(Index integer) { return integer; }

template <class T>
concept Byte = sizeof(T) == 1;

struct Sum {
  static constexpr float kNeutral = 0;
  static constexpr Index kNeutralInteger = 0;
  static constexpr std::uint8_t kNeutralByte = 0;
  /// Holds the fold of kByteRun bytes.
  using OfBytes = std::uint16_t;
  template <std::integral T>
  static T of(T a, T b) {
    return a + b;
  }
  static Vec of(Vec a, Vec b) { return a + b; }
  static float of(float a, float b) { return a + b; }
  static float across(Vec a) { return sum_of(a); }
};

struct Max {
  static constexpr float kNeutral = -kInfinity;
  static constexpr Index kNeutralInteger = INT64_MIN;
  static constexpr std::uint8_t kNeutralByte = 0;
  using OfBytes = std::uint8_t;
  static Vec of(Vec a, Vec b) { return pick(a > b || is_nan(a), a, b); }
  template <std::integral T>
  static T of(T a, T b) {
    return a < b ? b : a;
  }
  static float of(float a, float b) { return a > b || __builtin_isnan(a) ? a : b; }
  static float across(Vec a) {
    return of(sum_of(pick(is_nan(a), a, kNeutral)), packet::predux_max(a.lanes));
  }
};

struct Min {
  static constexpr float kNeutral = kInfinity;
  static constexpr Index kNeutralInteger = INT64_MAX;
  static constexpr std::uint8_t kNeutralByte = UINT8_MAX;
  using OfBytes = std::uint8_t;
  static Vec of(Vec a, Vec b) { return pick(a < b || is_nan(a), a, b); }
  template <std::integral T>
  static T of(T a, T b) {
    return a < b ? a : b;
  }
  static float of(float a, float b) { return a < b || __builtin_isnan(a) ? a : b; }
  static float across(Vec a) { return -Max::across(-a); }
};

/// Folds the vectors at first, first + stride, ... below last. Four chains hide the latency of
/// each.
template <class Fold, class Lanes>
[[gnu::always_inline]] inline Vec fold_vectors(const float* in, Strip strip, Lanes lanes) {
  Vec chains[4] = {Fold::kNeutral, Fold::kNeutral, Fold::kNeutral, Fold::kNeutral};
  Index at = strip.first;
  for (; at + 3 * strip.stride < strip.last; at += 4 * strip.stride) {
#pragma GCC unroll 4
    for (Index i = 0; i < 4; ++i)
      chains[i] = Fold::of(chains[i], lanes.load(in + at + i * strip.stride));
  }
  for (; at < strip.last; at += strip.stride) chains[0] = Fold::of(chains[0], lanes.load(in + at));
  return Fold::of(Fold::of(chains[0], chains[1]), Fold::of(chains[2], chains[3]));
}

template <class Fold>
float fold_run(const float* in, Index length) {
  constexpr Index kBlock = 32 * kLanes;
  const Index whole = length - length % kLanes;
  Vec total = Partial(length - whole).load_or(in + whole, Fold::kNeutral);
  for (Index first = 0; first < whole; first += kBlock) {
    total = Fold::of(
        total, fold_vectors<Fold>(in, {0, first, min(whole, first + kBlock), kLanes}, Whole{}));
  }
  return Fold::across(total);
}

template <class Fold>
Index fold_run(const Index* in, Index length) {
  Index total = Fold::kNeutralInteger;
  for (Index i = 0; i < length; ++i) total = Fold::of(total, in[i]);
  return total;
}

/// Narrow totals fill the vectors. There are enough of them that none takes more than kByteRun.
template <class Fold, Byte T>
Index fold_run(const T* in, Index length) {
  constexpr Index kColumns = 64;
  using Narrow = Fold::OfBytes;
  Index total = Fold::kNeutralByte;
  while (length >= kByteRun) {
    const Index rows = min(length / kColumns, kByteRun);
    Narrow totals[kColumns];
    for (Narrow& column : totals) column = Fold::kNeutralByte;
    for (Index row = 0; row < rows; ++row, in += kColumns, length -= kColumns) {
      for (Index i = 0; i < kColumns; ++i)
        totals[i] = Fold::of(totals[i], Narrow{number_of(in[i])});
    }
    for (const Narrow column : totals) total = Fold::of(total, Index{column});
  }
  Narrow rest = Fold::kNeutralByte;
  for (Index i = 0; i < length; ++i) rest = Fold::of(rest, Narrow{number_of(in[i])});
  return Fold::of(total, Index{rest});
}

/// Folds `rows` rows that lie `stride` apart into out[0 .. columns).
template <class Fold>
void fold_rows(const float* in, Index rows, Index stride, Index columns, float* out) {
  const auto fold_strip = [in](float* totals, Strip strip, auto lanes) {
    float* total = totals + strip.column;
    lanes.store(total, Fold::of(lanes.load(total), fold_vectors<Fold>(in, strip, lanes)));
  };
  const Strips strips(columns);
  if (stride != columns || strips.width() == columns || rows < 4 * strips.rows_per_wide_row()) {
    fill(out, columns, Fold::kNeutral);
    for (Index first = 0; first < rows; first += 16) {
      for_each_vector(columns, [&](Index i, auto lanes) {
        fold_strip(out, {i, first * stride + i, min(rows, first + 16) * stride, stride}, lanes);
      });
    }
    return;
  }
  Scratch scratch;
  auto* wide = scratch.take<float>(strips.width());
  fill(wide, strips.width(), Fold::kNeutral);
  strips.for_each(rows, [&](Strip strip, auto lanes) { fold_strip(wide, strip, lanes); });
  fold_rows<Fold>(wide, strips.rows_per_wide_row(), columns, columns, out);
}

template <class Fold>
void fold_rows(const Index* in, Index rows, Index stride, Index columns, Index* out) {
  for (Index i = 0; i < columns; ++i) out[i] = Fold::kNeutralInteger;
  for (Index row = 0; row < rows; ++row) {
    for (Index i = 0; i < columns; ++i) out[i] = Fold::of(out[i], in[row * stride + i]);
  }
}

constexpr Index kBandColumns = 1024;

/// Short rows that adjoin are taken several at a time, as one wide row.
template <class Fold, Byte T, class Result>
void fold_rows(const T* in, Index rows, Index stride, Index columns, Result* __restrict out) {
  using Narrow = Fold::OfBytes;
  const Index together = stride == columns ? clamp(rows / 16, 1, max(256 / columns, 1)) : 1;
  for (Index i = 0; i < columns; ++i) out[i] = Fold::kNeutralByte;
  for (Index first = 0; first < rows; first += kByteRun * together) {
    const Index last = min(rows, first + kByteRun * together);
    Narrow totals[kBandColumns];
    for (Index i = 0; i < together * columns; ++i) totals[i] = Fold::kNeutralByte;
    for (Index row = first; row < last; row += together) {
      const T* line = in + row * stride;
      const Index width = min(together, last - row) * columns;
      for (Index i = 0; i < width; ++i) totals[i] = Fold::of(totals[i], Narrow{number_of(line[i])});
    }
    for (const Narrow* row = totals; row < totals + together * columns; row += columns) {
      for (Index i = 0; i < columns; ++i) out[i] = Fold::of(out[i], static_cast<Result>(row[i]));
    }
  }
}

template <class Fold, class T, class Result>
void fold(const T* in, Index outer, Index length, Index inner, Result* out) {
  constexpr Index kChunkElements = Byte<T> ? 65536 : 256 * kLanes;
  const Index most_chunks = max(1, workspace_floats() / (2 * outer * inner));
  const Index chunk = max(max(256, kChunkElements / inner), ceil_div(length, most_chunks));
  const Index chunks = max(1, ceil_div(length, chunk));
  const Index bands = ceil_div(inner, kBandColumns);
  Scratch scratch;
  Result* results = chunks > 1 ? scratch.take<Result>(outer * chunks * inner) : out;

  const double cycles =
      cycles_for(min(length, chunk) * min(inner, kBandColumns), Byte<T> ? 0.5 : 3) + 20;
  parallel_ranges(outer * chunks * bands, cycles, [&](Range range) {
    Index band = range.first % bands;
    Index part = range.first / bands % chunks;
    Index item = range.first / bands / chunks;
    for (Index task = range.first; task < range.last; ++task) {
      const Index column = band * kBandColumns;
      const Index rows = min(chunk, length - part * chunk);
      const T* source = in + (item * length + part * chunk) * inner + column;
      Result* target = results + (item * chunks + part) * inner + column;
      if (inner == 1) {
        *target = static_cast<Result>(fold_run<Fold>(source, rows));
      } else {
        fold_rows<Fold>(source, rows, inner, min(kBandColumns, inner - column), target);
      }
      if (++band < bands) continue;
      band = 0;
      if (++part < chunks) continue;
      part = 0;
      ++item;
    }
  });
  if (chunks > 1) fold<Fold>(results, outer, chunks, inner, out);
}

template <class T>
Index find(const T* in, Index value) {
  Index i = 0;
  while (number_of(in[i]) != value) ++i;
  return i;
}

Index find(const float* in, Index length, float value) {
  Index start = 0;
  for (; start + kLanes < length; start += kLanes) {
    const Vec lanes = Whole::load(in + start);
    if (any_of(lanes == value || is_nan(lanes))) break;
  }
  while (start + 1 < length && in[start] != value && !__builtin_isnan(in[start])) ++start;
  return start;
}

template <class Fold, class T>
void locate(const T* in, Index rows, Index length, Index* out) {
  parallel_ranges(rows, cycles_for(length, 6) + 30, [&](Range range) {
    for (Index row = range.first; row < range.last; ++row) {
      const T* values = in + row * length;
      if constexpr (std::is_same_v<T, float>) {
        out[row] = find(values, length, fold_run<Fold>(values, length));
      } else {
        out[row] = find(values, fold_run<Fold>(values, length));
      }
    }
  });
}

template <class T>
void reduce_as(const ReduceArgs& args) {
  using Total = std::conditional_t<Byte<T>, Index, T>;
  using Extreme = std::conditional_t<Byte<T>, std::uint8_t, T>;
  const T* in = data<T>(args.in);
  switch (args.reduction) {
    case Reduction::Sum:
      return fold<Sum>(in, args.outer, args.length, args.inner, data<Total>(args.out));
    case Reduction::Max:
      return fold<Max>(in, args.outer, args.length, args.inner, data<Extreme>(args.out));
    case Reduction::Min:
      return fold<Min>(in, args.outer, args.length, args.inner, data<Extreme>(args.out));
    case Reduction::ArgMax: return locate<Max>(in, args.outer, args.length, data<Index>(args.out));
    case Reduction::ArgMin: return locate<Min>(in, args.outer, args.length, data<Index>(args.out));
  }
}

}  // namespace

void reduce(const ReduceArgs& args) {
  if (args.dtype == DType::Float64) return plain::reduce(args);
  if (args.dtype == DType::Bool) return reduce_as<Flag>(args);
  if (args.dtype == DType::UInt8) return reduce_as<std::uint8_t>(args);
  if (args.dtype == DType::Int64) return reduce_as<Index>(args);
  reduce_as<float>(args);
  if (args.divisor == 1) return;
  const auto divisor = static_cast<float>(args.divisor);
  float* out = data(args.out);
  parallel_ranges(args.outer * args.inner, cycles_for(1, 6), [&](Range range) {
    float* first = out + range.first;
    for_each_vector(range.size(), [&](Index i, auto lanes) {
      lanes.store(first + i, lanes.load(first + i) / divisor);
    });
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
