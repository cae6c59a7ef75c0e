#include "backend/cpu/kernels/functions.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

using Word = std::uint32_t;
using DoubleWord = std::uint64_t;
#include "backend/philox.h"

/// Box and Muller's transform, pairing the two halves of a block of uniform draws.
void make_normal(float (&draws)[kBlock]) {
  constexpr float kTurn = 6.283185307179586F;
  for (Index i = 0; i < kBlock / 2; i += kLanes) {
    const Vec radius = sqrt(-2 * log(1 - Whole::load(draws + i)));
    const Vec angle = kTurn * Whole::load(draws + i + kBlock / 2);
    Whole::store(draws + i, radius * cos(angle));
    Whole::store(draws + i + kBlock / 2, radius * sin(angle));
  }
}

/// Two words make each one, so the bias is below bound / 2^64.
void store_integers(const RandomArgs& args, Index block, const std::uint32_t (&words)[kBlock]) {
  __extension__ using Wide = unsigned __int128;
  Index* out = data<Index>(args.out) + block * kBlock / 2;
  for (Index i = 0; i < min(kBlock / 2, args.count - block * kBlock / 2); ++i) {
    const std::uint64_t bits = std::uint64_t{words[i]} << 32 | words[i + kBlock / 2];
    out[i] = static_cast<Index>(Wide{bits} * args.bound >> 64);
  }
}

void store_floats(const RandomArgs& args, Index block, const std::uint32_t (&words)[kBlock]) {
  float draws[kBlock];
  for (Index i = 0; i < kBlock; ++i) {
    draws[i] = static_cast<float>(static_cast<std::int32_t>(words[i] >> 8)) * 0x1p-24F;
  }
  if (args.distribution == Distribution::Normal) make_normal(draws);
  float* out = data(args.out) + block * kBlock;
  for_each_vector(min(kBlock, args.count - block * kBlock), [&](Index i, auto lanes) {
    lanes.store(out + i, multiply_add(Whole::load(draws + i), real(args.scale), real(args.offset)));
  });
}

}  // namespace

void random(const RandomArgs& args) {
  if (args.dtype == DType::Float64) return plain::random(args);
  const bool integers = args.distribution == Distribution::Integer;
  parallel_ranges(ceil_div(args.count, integers ? kBlock / 2 : kBlock), cycles_for(kBlock, 60),
                  [&](Range range) {
                    for (Index block = range.first; block < range.last; ++block) {
                      std::uint32_t words[kBlock];
                      for (Index lane = 0; lane < kCounters; ++lane)
                        philox(args.seed, args.stream, block * kCounters + lane, words + lane,
                               kCounters);
                      (integers ? store_integers : store_floats)(args, block, words);
                    }
                  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
