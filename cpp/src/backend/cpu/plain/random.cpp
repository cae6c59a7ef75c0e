#include <cmath>
#include <numbers>

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::plain {
namespace {

using Word = std::uint32_t;
using DoubleWord = std::uint64_t;
#include "backend/philox.h"

/// In [0, 1), with all the 53 bits of a double.
double uniform_from(Word high, Word low) {
  return static_cast<double>((DoubleWord{high} << 32 | low) >> 11) * 0x1p-53;
}

}  // namespace

/// Each element has a counter of its own. A normal draw takes Box and Muller's transform.
void random(const RandomArgs& args) {
  auto* out = data<double>(args.out);
  parallel_ranges(args.count, 100, [&](Range range) {
    for (Index i = range.first; i < range.last; ++i) {
      Word words[4];
      philox(args.seed, args.stream, i, words, 1);
      double draw = uniform_from(words[0], words[1]);
      if (args.distribution == Distribution::Normal) {
        const double angle = 2 * std::numbers::pi * uniform_from(words[2], words[3]);
        draw = std::sqrt(-2 * std::log(1 - draw)) * std::cos(angle);
      }
      out[i] = args.offset + args.scale * draw;
    }
  });
}

}  // namespace rushlight::cpu::plain
