#include "backend/cpu/kernels/winograd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA::winograd {

Problem::Problem(const ConvArgs& args, bool transposed) {
  const TiledImages in{
      data(args.in), args.batch, args.y.in, args.x.in, args.in_channels, 0, 0, 0, 0, 0};
  const TiledImages out{
      data(args.out), args.batch, args.y.out, args.x.out, args.out_channels, 0, 0, 0, 0, 0};
  source = transposed ? out : in;
  target = transposed ? in : out;
  source.tiles_down = target.tiles_down = ceil_div(target.height, kOutputs);
  source.tiles_across = target.tiles_across = ceil_div(target.width, kOutputs);
  // The transpose is a convolution with the taps reversed.
  source.top = transposed ? args.y.padding - (kTaps - 1) : -args.y.padding;
  source.left = transposed ? args.x.padding - (kTaps - 1) : -args.x.padding;
  source.padding_value = transposed ? 0 : args.padding_value;
}

template <class Transform>
void TiledImages::spread(Range tiles, Range own_channels, const Planes& planes) const {
  constexpr Index kIn = Transform::kIn;
  alignas(64) float staged[kIn * kIn * kLanes];
  const Index pitch = width * channels;
  for_each(tiles, [&](Index row, Corner corner) {
    const Range ys = rows_inside(corner, kIn), xs = columns_inside(corner, kIn);
    const bool is_inside = ys.size() == kIn && xs.size() == kIn;
    if (!is_inside) fill(staged, kIn * kIn * kLanes, padding_value);
    for_each_vector(own_channels.size(), [&](Index channel, auto lanes) {
      const Index start = corner.offset + own_channels.first + channel;
      const Grid points = planes.grid_at(row, channel);
      if (is_inside && std::is_same_v<decltype(lanes), Whole>)
        return transform_grid<Transform>({pixels + start, pitch, channels}, points);
      for (Index y = ys.first; y < ys.last; ++y) {
        const float* from = pixels + (start + y * pitch + xs.first * channels);
        float* to = staged + (y * kIn + xs.first) * kLanes;
        for (Index x = xs.size(); x > 0; --x, from += channels, to += kLanes)
          Whole::store(to, lanes.load(from));
      }
      transform_grid<Transform>({staged, kIn * kLanes, kLanes}, points);
    });
  });
}

template void TiledImages::spread<SpreadInputs>(Range, Range, const Planes&) const;
template void TiledImages::spread<SpreadOutputs>(Range, Range, const Planes&) const;

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
