#include "backend/cpu/kernels/row_norm.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

Vec load_or_default(const auto& lanes, const float* values, Index i, float fallback) {
  return values != nullptr ? lanes.load(values + i) : Vec(fallback);
}

Moments moments_about_zero(const float* x, Index length) {
  const auto square = [&](Index i, auto lanes) { return lanes.load(x + i) * lanes.load(x + i); };
  return {0, sum_row(length, square) / static_cast<float>(length)};
}

}  // namespace

void row_norm(const NormArgs& args) {
  const Index length = args.channels;
  const float* scale = data(args.scale);
  const float* shift = data(args.shift);
  const bool centres = args.mean.handle != nullptr;
  parallel_ranges(
      args.slabs, cycles_for(length, 6) + 60, [&](Range range) __attribute__((flatten)) {
        for (Index row = range.first; row < range.last; ++row) {
          const float* x = data(args.x) + row * length;
          float* y = data(args.y) + row * length;
          const Moments moments = centres ? moments_of(x, length) : moments_about_zero(x, length);
          if (centres) data(args.mean)[row] = moments.mean;
          data(args.variance)[row] = moments.variance;
          const Vec mean = moments.mean;
          const Vec inverse = inverse_deviation(moments.variance, args.epsilon);
          for_each_vector(length, [&](Index i, auto lanes) {
            lanes.store(y + i, multiply_add((lanes.load(x + i) - mean) * inverse,
                                            load_or_default(lanes, scale, i, 1),
                                            load_or_default(lanes, shift, i, 0)));
          });
        }
      });
}

[[gnu::flatten]] void row_norm_gradient(const NormGradientArgs& args, Range rows, float* dscale,
                                        float* dshift) {
  const NormArgs& norm = args.norm;
  const Index length = norm.channels;
  const auto count = static_cast<float>(length);
  const float* scale = data(norm.scale);
  const bool centres = norm.mean.handle != nullptr;
  for (Index row = rows.first; row < rows.last; ++row) {
    const float* x = data(norm.x) + row * length;
    const float* dy = data(norm.y) + row * length;
    const Vec mean = centres ? data(norm.mean)[row] : 0;
    const Vec inverse = inverse_deviation(data(norm.variance)[row], norm.epsilon);
    const auto normal = [&](Index i, auto lanes) {
      return (lanes.load_or(x + i, mean) - mean) * inverse;
    };
    const auto scaled = [&](Index i, auto lanes) {
      return lanes.load(dy + i) * load_or_default(lanes, scale, i, 1);
    };

    const Vec average = centres ? sum_row(length, scaled) / count : 0;
    const Vec moment =
        sum_row(length,
                [&](Index i, auto lanes) {
                  put(lanes, dscale + i, lanes.load(dy + i) * normal(i, lanes), Write::Add);
                  put(lanes, dshift + i, lanes.load(dy + i), Write::Add);
                  return scaled(i, lanes) * normal(i, lanes);
                }) /
        count;
    if (args.dx.handle == nullptr) continue;
    float* dx = data(args.dx) + row * length;
    for_each_vector(length, [&](Index i, auto lanes) {
      put(lanes, dx + i, (scaled(i, lanes) - average - normal(i, lanes) * moment) * inverse,
          args.write);
    });
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
