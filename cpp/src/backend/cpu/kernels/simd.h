// Eigen's packets with operators, so that a kernel is written once for any vector width.
#pragma once

#include <Eigen/Core>

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

namespace packet = Eigen::internal;

using Packet = packet::packet_traits<float>::type;
inline constexpr Index kLanes = sizeof(Packet) / sizeof(float);
inline constexpr float kInfinity = __builtin_inff();

#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

struct Vec {
  Vec() = default;
  Vec(Packet value) : lanes(value) {}
  Vec(float value) : lanes(packet::pset1<Packet>(value)) {}
  Vec(int value) : Vec(static_cast<float>(value)) {}

  Packet lanes;
};

inline Vec operator+(Vec a, Vec b) { return packet::padd(a.lanes, b.lanes); }
inline Vec operator-(Vec a, Vec b) { return packet::psub(a.lanes, b.lanes); }
inline Vec operator*(Vec a, Vec b) { return packet::pmul(a.lanes, b.lanes); }
inline Vec operator/(Vec a, Vec b) { return packet::pdiv(a.lanes, b.lanes); }
inline Vec operator-(Vec a) { return packet::pnegate(a.lanes); }
inline Vec& operator+=(Vec& a, Vec b) { return a = a + b; }
inline Vec multiply_add(Vec a, Vec b, Vec c) { return packet::pmadd(a.lanes, b.lanes, c.lanes); }
inline Vec sqrt(Vec a) { return packet::psqrt(a.lanes); }
inline float sum_of(Vec a) { return packet::predux(a.lanes); }

/// The sums of neighbours: in each Span of lanes, first those of a, then those of b. A neighbour is
/// a Unit of lanes.
template <int Unit, int Span>
inline Vec pair_sums(Vec a, Vec b) {
  constexpr auto kFirst = [](int lane) {
    const int doubled = 2 * (lane % Span - lane % Unit);
    return doubled / Span * int{kLanes} + lane / Span * Span + doubled % Span + lane % Unit;
  };
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return Vec(Packet(__builtin_shufflevector(a.lanes, b.lanes, kFirst(Lane)...) +
                      __builtin_shufflevector(a.lanes, b.lanes, kFirst(Lane) + Unit...)));
  }(std::make_integer_sequence<int, kLanes>());
}

/// Lane i is sum_of(vectors[i]), for the first Count of them.
template <int Count, int Width = kLanes>
[[gnu::always_inline]] inline Vec sums_of(const Vec* vectors) {
  constexpr int kHalf = Width / 2;
  // Shuffles are cheapest within four lanes, so the many early steps stay there.
  constexpr int kUnit = Width <= 4 ? 1 : 4, kSpan = Width <= 4 ? 4 : kLanes;
  if constexpr (Width == 1) {
    return vectors[0];
  } else if constexpr (Count <= kHalf) {
    return pair_sums<kUnit, kSpan>(sums_of<Count, kHalf>(vectors), 0);
  } else {
    return pair_sums<kUnit, kSpan>(sums_of<kHalf, kHalf>(vectors),
                                   sums_of<Count - kHalf, kHalf>(vectors + kHalf));
  }
}

// Comparisons use the compiler's vector operators, since Eigen's would turn each AVX-512 mask into
// a vector and back.
struct Mask {
  decltype(Packet{} < Packet{}) lanes;
};

inline Mask operator<(Vec a, Vec b) { return {a.lanes < b.lanes}; }
inline Mask operator>(Vec a, Vec b) { return {a.lanes > b.lanes}; }
inline Mask operator<=(Vec a, Vec b) { return {a.lanes <= b.lanes}; }
inline Mask operator>=(Vec a, Vec b) { return {a.lanes >= b.lanes}; }
inline Mask operator==(Vec a, Vec b) { return {a.lanes == b.lanes}; }
inline Mask operator!=(Vec a, Vec b) { return {a.lanes != b.lanes}; }
inline Mask operator&&(Mask a, Mask b) { return {a.lanes & b.lanes}; }
inline Mask operator||(Mask a, Mask b) { return {a.lanes | b.lanes}; }
inline Vec pick(Mask condition, Vec a, Vec b) { return condition.lanes ? a.lanes : b.lanes; }
inline bool any_of(Mask condition) { return packet::predux_any(Packet(condition.lanes)); }
inline Mask is_nan(Vec a) { return a != a; }  // NOLINT(misc-redundant-expression)
inline Vec lesser(Vec a, Vec b) { return packet::pmin(a.lanes, b.lanes); }

/// Loads and stores every lane.
struct Whole {
  static Vec load(const float* from) { return packet::ploadu<Packet>(from); }
  static Vec load_or(const float* from, Vec /*others*/) { return load(from); }
  static void store(float* to, Vec value) { packet::pstoreu(to, value.lanes); }
};

/// Loads and stores the first few lanes, and touches no memory beyond them.
class Partial {
 public:
#ifdef EIGEN_VECTORIZE_AVX512
  explicit Partial(Index count) : mask_(static_cast<__mmask16>((1U << count) - 1)) {}
  Vec load(const float* from) const { return _mm512_maskz_loadu_ps(mask_, from); }
  Vec load_or(const float* from, Vec others) const {
    return _mm512_mask_loadu_ps(others.lanes, mask_, from);
  }
  void store(float* to, Vec value) const { _mm512_mask_storeu_ps(to, mask_, value.lanes); }

 private:
  __mmask16 mask_;
#else
  explicit Partial(Index count)
      : count_(count), mask_(Vec(packet::plset<Packet>(0)) < static_cast<float>(count)) {}
  Vec load_or(const float* from, Vec others) const { return pick(mask_, load(from), others); }

  Vec load(const float* from) const {
#ifdef EIGEN_VECTORIZE_AVX2
    return _mm256_maskload_ps(from, reinterpret_cast<__m256i>(mask_.lanes));
#else
    return Packet{count_ > 0 ? from[0] : 0, count_ > 1 ? from[1] : 0, count_ > 2 ? from[2] : 0,
                  count_ > 3 ? from[3] : 0};
#endif
  }

  // Pieces of 8, 4, 2 and 1 lanes: AVX2's masked store is slower than this on AMD's cores.
  void store(float* to, Vec value) const {
    float lanes[kLanes];
    Whole::store(lanes, value);
    Index done = 0;
#pragma GCC unroll 4
    for (Index piece = kLanes; piece > 0; piece /= 2) {
      if ((count_ & piece) == 0) continue;
      __builtin_memcpy(to + done, lanes + done, piece * sizeof(float));
      done += piece;
    }
  }

 private:
  Index count_;
  Mask mask_;
#endif
};

/// Calls body(i, lanes) for i = 0, kLanes, ... below `count`. `lanes` is Whole or, last, Partial.
template <class Body>
[[gnu::always_inline]] inline void for_each_vector(Index count, const Body& body) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, Whole{});
  if (i < count) body(i, Partial(count - i));
}

template <class Lanes>
[[gnu::always_inline]] inline void put(const Lanes& lanes, float* to, Vec value, Write write) {
  lanes.store(to, write == Write::Add ? lanes.load(to) + value : value);
}

inline void fill(float* to, Index count, float value) {
  for_each_vector(count, [=](Index i, auto lanes) { lanes.store(to + i, value); });
}

inline void copy_run(float* to, const float* from, Index count, Write write = Write::Overwrite) {
  for_each_vector(count,
                  [=](Index i, auto lanes) { put(lanes, to + i, lanes.load(from + i), write); });
}

inline bool are_finite(const float* values, Index count) {
  constexpr Index kChains = 4;  // which hide each other's latency
  Vec zeros[kChains] = {};
  Index at = 0;
  for (; at + kChains * kLanes <= count; at += kChains * kLanes) {
#pragma GCC unroll 4
    for (Index i = 0; i < kChains; ++i)
      zeros[i] = multiply_add(Whole::load(values + at + i * kLanes), 0, zeros[i]);
  }
  Vec zero = (zeros[0] + zeros[1]) + (zeros[2] + zeros[3]);
  for_each_vector(count - at,
                  [&](Index i, auto lanes) { zero += 0 * lanes.load(values + at + i); });
  return !any_of(is_nan(zero));
}

/// Estimates the cycles of `count` elements, given those of one vector.
inline double cycles_for(Index count, double cycles_per_vector) {
  return static_cast<double>(count) * cycles_per_vector / kLanes;
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
