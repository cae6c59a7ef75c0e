// Group norm on [slabs, channels, rows]. A group is one run of memory, and so is each channel of
// it.
#include "backend/cpu/kernels/row_norm.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// One channel of one slab.
struct Plane {
  Plane(const NormArgs& args, Index slab, Index channel, Index statistic)
      : start((slab * args.channels + channel) * args.rows),
        x(data(args.x) + start),
        mean(data(args.mean)[statistic]),
        inverse(inverse_deviation(data(args.variance)[statistic], args.epsilon)),
        scale(args.scale.handle != nullptr ? data(args.scale)[channel] : 1),
        shift(args.shift.handle != nullptr ? data(args.shift)[channel] : 0),
        slope(args.slope) {}

  Vec normal(Index i, auto lanes) const { return (lanes.load_or(x + i, mean) - mean) * inverse; }
  Vec affine(Index i, auto lanes) const { return multiply_add(normal(i, lanes), scale, shift); }
  /// Scales `value` by the activation's slope at that element.
  Vec sloped(Vec value, Index i, auto lanes) const {
    return pick(affine(i, lanes) > 0, value, value * slope);
  }

  Index start;
  const float* x;
  float mean, inverse, scale, shift, slope;
};

Index groups_in(const NormArgs& args) { return ceil_div(args.channels, args.group_size); }

void group_gradient(const NormGradientArgs& args, Index slab, Index group, float* dscale,
                    float* dshift) {
  const NormArgs& norm = args.norm;
  const Range members = channels_of(norm, group);
  const Index statistic = slab * groups_in(norm) + group;
  double sums = 0;
  double products = 0;
  for (Index channel = members.first; channel < members.last; ++channel) {
    const Plane plane(norm, slab, channel, statistic);
    const float* dy = data(norm.y) + plane.start;
    const auto g = [&](Index i, auto lanes) { return plane.sloped(lanes.load(dy + i), i, lanes); };
    const float sum = sum_row(norm.rows, g);
    const float product = sum_row(
        norm.rows, [&](Index i, auto lanes) { return g(i, lanes) * plane.normal(i, lanes); });
    dshift[channel] += sum;
    dscale[channel] += product;
    sums += plane.scale * sum;
    products += plane.scale * product;
  }
  if (args.dx.handle == nullptr) return;
  const auto count = static_cast<double>(members.size() * norm.rows);
  const auto average = static_cast<float>(sums / count);
  const auto moment = static_cast<float>(products / count);
  for (Index channel = members.first; channel < members.last; ++channel) {
    const Plane plane(norm, slab, channel, statistic);
    const float* dy = data(norm.y) + plane.start;
    float* dx = data(args.dx) + plane.start;
    for_each_vector(norm.rows, [=, write = args.write](Index i, auto lanes) {
      const Vec g = plane.sloped(lanes.load(dy + i), i, lanes) * plane.scale;
      put(lanes, dx + i, (g - average - plane.normal(i, lanes) * moment) * plane.inverse, write);
    });
  }
}

}  // namespace

void plane_norm(const NormArgs& args) {
  const Index groups = groups_in(args);
  const auto normalise = [&](Index statistic) {
    const Index slab = statistic / groups;
    const Range members = channels_of(args, statistic % groups);
    const Moments moments =
        moments_of(data(args.x) + (slab * args.channels + members.first) * args.rows,
                   members.size() * args.rows);
    data(args.mean)[statistic] = moments.mean;
    data(args.variance)[statistic] = moments.variance;
    for (Index channel = members.first; channel < members.last; ++channel) {
      const Plane plane(args, slab, channel, statistic);
      float* y = data(args.y) + plane.start;
      for_each_vector(args.rows, [=](Index i, auto lanes) {
        lanes.store(y + i, plane.sloped(plane.affine(i, lanes), i, lanes));
      });
    }
  };
  parallel_ranges(args.slabs * groups, cycles_for(args.group_size * (args.rows + 100), 8),
                  [&](Range range) __attribute__((flatten)) {
                    for (Index i = range.first; i < range.last; ++i) normalise(i);
                  });
}

void plane_norm_gradient(const NormGradientArgs& args, Index slab, float* dscale, float* dshift) {
  const NormArgs& norm = args.norm;
  parallel_ranges(groups_in(norm), cycles_for(norm.group_size * (norm.rows + 100), 12),
                  [&](Range groups) __attribute__((flatten)) {
                    for (Index group = groups.first; group < groups.last; ++group)
                      group_gradient(args, slab, group, dscale, dshift);
                  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
