// The three passes of a convolution as Products, with one of the batch for each group of channels.
// Weights are packed as [tap, source channel, group, target channel].
#include <numeric>

#include "backend/opencl/product.h"

namespace rushlight::opencl {
namespace {

/// Along one axis, target first + i * step reads source origin + i * source_step + j * pitch
/// through tap first_tap + j * tap_step, for i < count and j < taps.
struct Phase {
  Index first, step, count;
  Index origin, source_step, pitch;
  Index first_tap, tap_step, taps;
};

Phase whole_sweep(const Sweep& sweep) {
  return {0, 1, sweep.out, -sweep.padding, sweep.stride, sweep.dilation, 0, 1, sweep.kernel};
}

/// The transpose has a phase for each residue of the stride, so that no inserted zero is
/// multiplied.
std::vector<Phase> phases_of(const Sweep& sweep, bool transposed) {
  if (!transposed) return {whole_sweep(sweep)};
  const Index common = std::gcd(sweep.stride, sweep.dilation);
  const Index tap_step = sweep.stride / common;
  std::vector<Phase> phases;
  for (Index first = 0; first < std::min(sweep.stride, sweep.in); ++first) {
    const auto stretched = [&](Index tap) { return first + sweep.padding - tap * sweep.dilation; };
    Index tap = 0;
    while (tap < sweep.kernel && stretched(tap) % sweep.stride != 0) ++tap;
    phases.push_back({first, sweep.stride, ceil_div(sweep.in - first, sweep.stride),
                      stretched(tap) / sweep.stride, 1, -sweep.dilation / common, tap, tap_step,
                      ceil_div(sweep.kernel - tap, tap_step)});
  }
  return phases;
}

/// Dense [batch, height, width, channels].
struct Images {
  Images(const ConvArgs& args, Index Sweep::* side)
      : batch(args.batch),
        height(args.y.*side),
        width(args.x.*side),
        channels(side == &Sweep::in ? args.in_channels : args.out_channels),
        per_group(channels / args.groups) {}

  Index row() const { return width * channels; }

  /// As a source: the pixels at which the phases' windows start, and the places within a window.
  Axis windows(const Phase& y, const Phase& x) const {
    return axis_of(
        {batch, height * row()}, {y.count, y.source_step * row(), y.source_step},
        {x.count, x.source_step * channels, 0, x.source_step},
        {narrow(y.origin * row() + x.origin * channels), narrow(y.origin), narrow(x.origin)});
  }
  Axis taps(const Phase& y, const Phase& x) const {
    return axis_of({y.taps, y.pitch * row(), y.pitch}, {x.taps, x.pitch * channels, 0, x.pitch},
                   {per_group, 1});
  }

  /// As a target.
  Axis pixels(const Phase& y, const Phase& x) const {
    return axis_of({batch, height * row()}, {y.count, y.step * row()}, {x.count, x.step * channels},
                   {narrow(y.first * row() + x.first * channels), 0, 0});
  }

  Index batch, height, width, channels, per_group;
};

Product product_over(const ConvArgs& args, const Images& source, const Images& target) {
  Product product{};
  product.batch = narrow(args.groups);
  product.columns = narrow(target.per_group);
  product.left.batch_step = narrow(args.groups > 1 ? source.per_group : 0);
  product.right.free = plain_axis(target.per_group, 1);
  product.right.batch_step = narrow(args.groups > 1 ? target.per_group : 0);
  product.height = narrow(source.height);
  product.width = narrow(source.width);
  product.padding_value = args.padding_value;
  return product;
}

void convolve(const ConvArgs& args, bool transposed) {
  const Images source(args, transposed ? &Sweep::out : &Sweep::in);
  const Images target(args, transposed ? &Sweep::in : &Sweep::out);
  const Temporary packed(device_of(args.weight),
                         args.fusion.packed ? 0 : pack_conv(args, transposed, {}) * kFloatBytes);
  if (!args.fusion.packed) pack_conv(args, transposed, packed.at());

  Product product = product_over(args, source, target);
  if (transposed) product.padding_value = 0;
  product.out_column_step = 1;
  product.out_batch_step = product.bias_batch_step = narrow(target.per_group);
  const Index tap_size = source.per_group * target.channels;
  for (const Phase& y : phases_of(args.y, transposed)) {
    for (const Phase& x : phases_of(args.x, transposed)) {
      product.rows = narrow(args.batch * y.count * x.count);
      product.depth = narrow(y.taps * x.taps * source.per_group);
      product.left.free = source.windows(y, x);
      product.left.depth = source.taps(y, x);
      product.right.depth =
          axis_of({y.taps, y.tap_step * args.x.kernel * tap_size}, {x.taps, x.tap_step * tap_size},
                  {source.per_group, target.channels},
                  {narrow((y.first_tap * args.x.kernel + x.first_tap) * tap_size), 0, 0});
      product.out_rows = target.pixels(y, x);
      multiply(product,
               {transposed ? args.out : args.in, args.fusion.packed ? args.weight : packed.at(),
                args.bias, transposed ? args.in : args.out, args.write, args.fusion});
    }
  }
}

}  // namespace

Index pack_conv(const ConvArgs& args, bool transposed, Buffer to) {
  const Index taps = args.y.kernel * args.x.kernel;
  const Index ins = args.in_channels / args.groups;
  const Index outs = args.out_channels / args.groups;
  if (to.handle != nullptr) {
    const Index targets = transposed ? ins : outs;
    const Index per_source = args.groups * targets;
    const Strided packed{to,
                         DType::Float32,
                         {targets, transposed ? per_source : 1, transposed ? 1 : per_source,
                          args.groups * outs * ins}};
    const Strided weight{args.weight, DType::Float32, {outs * ins * taps, ins * taps, taps, 1}};
    copy({{4, {args.groups, outs, ins, taps}, {packed, weight}}, {}, 0, 0});
  }
  return args.groups * outs * ins * taps;
}

void conv(const ConvArgs& args) { convolve(args, false); }
void conv_transposed(const ConvArgs& args) { convolve(args, true); }

/// The rows are the taps and the input's channels, and the depth runs over the pixels.
void conv_weight_gradient(const ConvArgs& args) {
  const Images source(args, &Sweep::in);
  const Images target(args, &Sweep::out);
  const Phase y = whole_sweep(args.y);
  const Phase x = whole_sweep(args.x);
  Product product = product_over(args, source, target);
  product.rows = narrow(y.taps * x.taps * source.per_group);
  product.depth = narrow(args.batch * y.count * x.count);
  product.left.free = source.taps(y, x);
  product.left.depth = source.windows(y, x);
  product.right.depth = plain_axis(product.depth, target.channels);
  product.out_rows = axis_of({y.taps, x.taps}, {x.taps, 1}, {source.per_group, y.taps * x.taps});
  product.out_column_step = product.rows;
  product.out_batch_step = product.rows * product.columns;
  multiply(product, {args.in, args.out, {}, args.weight, args.write, {}});
}

}  // namespace rushlight::opencl
