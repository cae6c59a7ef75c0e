// The three passes of a convolution as Products, with one of the batch for each group of channels.
// Weights are packed as [tap, source channel, group, target channel].
#include "backend/conv_phases.h"
#include "backend/opencl/product.h"

namespace rushlight::opencl {
namespace {

std::vector<ConvPhase> phases_of(const Sweep& sweep, bool transposed) {
  std::vector<ConvPhase> phases(conv_phase_count(sweep, transposed));
  for (Index i = 0; i < std::ssize(phases); ++i) phases[i] = conv_phase(sweep, transposed, i);
  return phases;
}

Place place_at(Index offset) { return {.offset = narrow(offset), .y = 0, .x = 0}; }

/// Dense [batch, height, width, channels].
struct Images {
  Images(const ConvArgs& args, Index Sweep::* side)
      : batch(args.batch),
        height(args.y.*side),
        width(args.x.*side),
        channels(side == &Sweep::in ? args.in_channels : args.out_channels),
        per_group(channels / args.groups) {}

  Index row() const { return width * channels; }
  Digit image() const { return {.size = batch, .offset = height * row()}; }

  /// As a source: the pixels at which the phases' windows start, and the places within a window.
  Axis windows(const ConvPhase& y, const ConvPhase& x) const {
    const Digit down{.size = y.count, .offset = y.source_step * row(), .y = y.source_step};
    const Digit across{.size = x.count, .offset = x.source_step * channels, .x = x.source_step};
    const Place start{.offset = narrow(y.origin * row() + x.origin * channels),
                      .y = narrow(y.origin),
                      .x = narrow(x.origin)};
    return axis_of(image(), down, across, start);
  }
  Axis taps(const ConvPhase& y, const ConvPhase& x) const {
    const Digit down{.size = y.taps, .offset = y.pitch * row(), .y = y.pitch};
    const Digit across{.size = x.taps, .offset = x.pitch * channels, .x = x.pitch};
    return axis_of(down, across, {.size = per_group, .offset = 1});
  }

  /// As a target.
  Axis pixels(const ConvPhase& y, const ConvPhase& x) const {
    const Digit down{.size = y.count, .offset = y.step * row()};
    const Digit across{.size = x.count, .offset = x.step * channels};
    return axis_of(image(), down, across, place_at(y.first * row() + x.first * channels));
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
  const ProductBuffers buffers{.left = transposed ? args.out : args.in,
                               .right = args.fusion.packed ? args.weight : packed.at(),
                               .bias = args.bias,
                               .out = transposed ? args.in : args.out,
                               .write = args.write,
                               .fusion = args.fusion};
  const Index tap_size = source.per_group * target.channels;
  for (const ConvPhase& y : phases_of(args.y, transposed)) {
    for (const ConvPhase& x : phases_of(args.x, transposed)) {
      product.rows = narrow(args.batch * y.count * x.count);
      product.depth = narrow(y.taps * x.taps * source.per_group);
      product.left.free = source.windows(y, x);
      product.left.depth = source.taps(y, x);
      product.right.depth =
          axis_of({.size = y.taps, .offset = y.tap_step * args.x.kernel * tap_size},
                  {.size = x.taps, .offset = x.tap_step * tap_size},
                  {.size = source.per_group, .offset = target.channels},
                  place_at((y.first_tap * args.x.kernel + x.first_tap) * tap_size));
      product.out_rows = target.pixels(y, x);
      multiply(product, buffers);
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
    // The axes are the group, the output channel, the input channel and the tap.
    const Strided packed{.buffer = to,
                         .dtype = DType::Float32,
                         .strides = {targets, transposed ? per_source : 1,
                                     transposed ? 1 : per_source, args.groups * outs * ins}};
    const Strided weight{.buffer = args.weight,
                         .dtype = DType::Float32,
                         .strides = {outs * ins * taps, ins * taps, taps, 1}};
    copy_loop({.rank = 4, .shape = {args.groups, outs, ins, taps}, .operands = {packed, weight}});
  }
  return args.groups * outs * ins * taps;
}

void conv(const ConvArgs& args) { convolve(args, false); }
void conv_transposed(const ConvArgs& args) { convolve(args, true); }

/// The rows are the taps and the input's channels, and the depth runs over the pixels.
void conv_weight_gradient(const ConvArgs& args) {
  const Images source(args, &Sweep::in);
  const Images target(args, &Sweep::out);
  const ConvPhase y = conv_phase(args.y, false, 0);
  const ConvPhase x = conv_phase(args.x, false, 0);
  Product product = product_over(args, source, target);
  product.rows = narrow(y.taps * x.taps * source.per_group);
  product.depth = narrow(args.batch * y.count * x.count);
  product.left.free = source.taps(y, x);
  product.left.depth = source.windows(y, x);
  product.right.depth = plain_axis(product.depth, target.channels);
  product.out_rows = axis_of({.size = y.taps, .offset = x.taps}, {.size = x.taps, .offset = 1},
                             {.size = source.per_group, .offset = y.taps * x.taps});
  product.out_column_step = product.rows;
  product.out_batch_step = product.rows * product.columns;
  multiply(product, {.left = args.in, .right = args.out, .out = args.weight, .write = args.write});
}

}  // namespace rushlight::opencl
