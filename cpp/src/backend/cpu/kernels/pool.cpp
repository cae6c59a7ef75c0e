// Pooling and its transpose, on [batch, height, width, channels], a vector of channels at a time.
// Both gather: each writes every element of its result once, so rows can go to different threads.
#include "backend/cpu/kernels/sums.h"
#include "backend/geometry.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// The links of one pixel of the result. A `Side` other than 0 is their count along both axes.
template <int Side>
struct Neighbourhood {
  /// Calls body(offset, y_value, x_value) for each linked pixel, row by row.
  template <class Body>
  [[gnu::always_inline]] void for_each(const Body& body) const {
#pragma GCC unroll 2
    for (Index i = 0; i < (Side > 0 ? Side : y_count); ++i) {
#pragma GCC unroll 2
      for (Index j = 0; j < (Side > 0 ? Side : x_count); ++j) {
        body(base + y[i].offset + x[j].offset, y[i].value, x[j].value);
      }
    }
  }

  /// The sum that add(offset, y_value, x_value, sum) builds up over the linked pixels.
  template <class Add>
  [[gnu::always_inline]] Vec sum(const Add& add) const {
    if (Side > 0 || y_count * x_count <= 2 * kShortRun) {
      Vec sum = 0;
      for_each([&](Index from, float y_value, float x_value) { add(from, y_value, x_value, sum); });
      return sum;
    }
    Vec total = 0, run = 0;
    for (Index i = 0, terms = 0; i < y_count; ++i) {
      for (Index first = 0; first < x_count; first += kShortRun) {
        const Index last = min(first + kShortRun, x_count);
        for (Index j = first; j < last; ++j)
          add(base + y[i].offset + x[j].offset, y[i].value, x[j].value, run);
        terms += last - first;
        if (terms + x_count <= kShortRun) continue;
        settle(total, run);
        terms = 0;
      }
    }
    return total + run;
  }

  Index base;
  const Link *y, *x;
  Index y_count, x_count;
};

/// One row of the result.
struct Line {
  template <int Side, class Body>
  [[gnu::flatten, gnu::noinline]] void gather(Range columns, Body body) const {
    const Line line = *this;  // copies that the stores cannot alias
    Link near[Side > 0 ? Side : 1];
    for (int i = 0; i < Side; ++i) near[i] = y[i];
    for_each_vector(line.channels, [&](Index channel, auto lanes) {
      for (Index column = columns.first; column < columns.last; ++column) {
        const Link* x = Side > 0 ? line.xs.links + column * Side : line.xs.of(column);
        body(line.start + column * line.channels + channel,
             Neighbourhood<Side>{line.source_start + channel, Side > 0 ? near : line.y, x,
                                 line.y_count, line.xs.count_of(column)},
             lanes);
      }
    });
  }

  Index start, source_start, channels;
  const Link* y;
  Index y_count;
  Links xs;
};

/// Calls body(at, neighbourhood, lanes) for each vector of the result.
template <class Body>
void for_each_result(const PoolArgs& args, bool transposed, const Body& body) {
  const Sweep& y = args.y.sweep;
  const Sweep& x = args.x.sweep;
  const Index channels = args.channels;
  const Index height = transposed ? y.in : y.out;
  const Index width = transposed ? x.in : x.out;
  const Index source_row = (transposed ? x.out : x.in) * channels;
  const Index source_image = (transposed ? y.out : y.in) * source_row;
  Scratch scratch;
  const Links ys = link(args.pooling, args.y, transposed, source_row, x.kernel, scratch);
  const Links xs = link(args.pooling, args.x, transposed, channels, 1, scratch);

  // Loops over one or two links would cost more than their bodies, so those are unrolled.
  const Index side = xs.count_of(0);
  Index regular = 0;
  while (regular < width && xs.count_of(regular) == side) ++regular;

  const Index cells = ceil_div(ys.starts[height], height) * xs.starts[width] + width;
  parallel_ranges(
      args.batch * height, cycles_for(cells * round_up(channels, kLanes), 3), [&](Range range) {
        for (Index index = range.first; index < range.last; ++index) {
          const Index row = index % height;
          const Line line{index * width * channels,
                          index / height * source_image,
                          channels,
                          ys.of(row),
                          ys.count_of(row),
                          xs};
          const Index unrolled = line.y_count == side && (side == 1 || side == 2) ? regular : 0;
          if (unrolled > 0 && side == 1) line.gather<1>({0, unrolled}, body);
          if (unrolled > 0 && side == 2) line.gather<2>({0, unrolled}, body);
          if (unrolled < width) line.gather<0>({unrolled, width}, body);
        }
      });
}

void gather_sums(const PoolArgs& args, bool transposed, const float* source, float* target,
                 Write write) {
  for_each_result(args, transposed, [=](Index at, const auto& around, auto lanes) {
    const Vec total = around.sum([&](Index from, float y_share, float x_share, Vec& sum) {
      sum = multiply_add(lanes.load(source + from), y_share * x_share, sum);
    });
    put(lanes, target + at, total, write);
  });
}

}  // namespace

void pool(const PoolArgs& args) {
  const float* in = data(args.in);
  float* out = data(args.out);
  if (args.pooling != Pooling::Max) return gather_sums(args, false, in, out, args.write);

  float* winners = data(args.winners);
  for_each_result(args, false, [=](Index at, const auto& around, auto lanes) {
    Vec best = -kInfinity;
    Vec winner = around.y->value + around.x->value;
    around.for_each([&](Index from, float y_tap, float x_tap) {
      const Vec value = lanes.load(in + from);
      const Mask better = value > best || is_nan(value);
      best = pick(better, value, best);
      winner = pick(better, y_tap + x_tap, winner);
    });
    lanes.store(out + at, best);
    if (winners != nullptr) lanes.store(winners + at, winner);
  });
}

void unpool(const PoolArgs& args) {
  float* in = data(args.in);
  const float* out = data(args.out);
  const Write write = args.write;
  if (args.pooling != Pooling::Max) return gather_sums(args, true, out, in, write);

  const float* winners = data(args.winners);
  for_each_result(args, true, [=](Index at, const auto& around, auto lanes) {
    const Vec total = around.sum([&](Index from, float y_tap, float x_tap, Vec& sum) {
      sum += pick(lanes.load(winners + from) == y_tap + x_tap, lanes.load(out + from), 0);
    });
    put(lanes, in + at, total, write);
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
