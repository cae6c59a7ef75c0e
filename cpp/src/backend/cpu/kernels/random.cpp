// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), a generator that maps a counter to four
// words. A block of 64 elements comes from 16 counters: element j is word j / 16 of counter j % 16.
// That is the same for every vector width, and lets the compiler run the counters side by side.
#include "backend/cpu/kernels/functions.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

constexpr Index kCounters = 16;
constexpr Index kBlock = 4 * kCounters;

void philox(const RandomArgs& args, Index block, std::uint32_t (&words)[kBlock]) {
  for (Index lane = 0; lane < kCounters; ++lane) {
    const auto counter = static_cast<std::uint64_t>(block * kCounters + lane);
    auto a = static_cast<std::uint32_t>(counter);
    auto b = static_cast<std::uint32_t>(counter >> 32);
    auto c = static_cast<std::uint32_t>(args.stream);
    auto d = static_cast<std::uint32_t>(args.stream >> 32);
    auto low_key = static_cast<std::uint32_t>(args.seed);
    auto high_key = static_cast<std::uint32_t>(args.seed >> 32);
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
      const std::uint64_t first = std::uint64_t{0xD2511F53} * a;
      const std::uint64_t second = std::uint64_t{0xCD9E8D57} * c;
      a = static_cast<std::uint32_t>(second >> 32) ^ b ^ low_key;
      b = static_cast<std::uint32_t>(second);
      c = static_cast<std::uint32_t>(first >> 32) ^ d ^ high_key;
      d = static_cast<std::uint32_t>(first);
      low_key += 0x9E3779B9;
      high_key += 0xBB67AE85;
    }
    words[lane] = a;
    words[lane + kCounters] = b;
    words[lane + 2 * kCounters] = c;
    words[lane + 3 * kCounters] = d;
  }
}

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
    lanes.store(out + i, multiply_add(Whole::load(draws + i), args.scale, args.offset));
  });
}

}  // namespace

void random(const RandomArgs& args) {
  const bool integers = args.distribution == Distribution::Integer;
  parallel_ranges(ceil_div(args.count, integers ? kBlock / 2 : kBlock), cycles_for(kBlock, 60),
                  [&](Range range) {
                    for (Index block = range.first; block < range.last; ++block) {
                      std::uint32_t words[kBlock];
                      philox(args, block, words);
                      (integers ? store_integers : store_floats)(args, block, words);
                    }
                  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
