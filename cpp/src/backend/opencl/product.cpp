// Fits a Product's tiles to its shape and to the hardware.
#include "backend/opencl/product.h"
#include "rushlight/error.h"

namespace rushlight::opencl {
namespace {

/// As product.cl names them.
struct TileShape {
  Index items() const { return group_rows * group_columns; }
  Index rows() const { return group_rows * item_rows; }
  Index columns() const { return group_columns * item_vectors * lanes; }
  Index count_in(const Product& product) const {
    return product.batch * ceil_div(product.rows, rows()) * ceil_div(product.columns, columns());
  }

  Index group_rows, group_columns, item_rows, item_vectors, lanes, depth;
};

/// Up to 8 x 8 sums for each item, in under 32 KB of local memory. Large tiles load less for each
/// sum, but are chosen only where there are enough of them for all units.
TileShape tile_for_gpu(const Hardware& hardware, const Product& product, Index items) {
  constexpr Index kMostRows = 256;
  const Index group_columns =
      std::min(std::clamp<Index>(power_of_two_above(product.columns) / 4, 4, 16), items);
  const Index group_rows = items / group_columns;
  const Index item_rows =
      std::clamp<Index>(std::min(power_of_two_above(product.rows), kMostRows) / group_rows, 1, 8);
  TileShape tile{.group_rows = group_rows,
                 .group_columns = group_columns,
                 .item_rows = item_rows,
                 .item_vectors = 2,
                 .lanes = 4,
                 .depth = 16};
  const auto is_scarce = [&] {
    return tile.count_in(product) * ceil_div(product.depth, 1024) < 2 * hardware.units;
  };
  if (product.columns <= tile.columns() / 2 || is_scarce()) tile.item_vectors = 1;
  while (tile.item_rows > 2 && is_scarce()) tile.item_rows /= 2;
  return tile;
}

/// A group runs on one core, item after item, so the items only share the right tile.
TileShape tile_for_cpu(const Hardware& hardware, const Product& product, Index items) {
  const Index columns = power_of_two_above(product.columns);
  const Index lanes = std::clamp<Index>(columns, 4, hardware.lanes);
  const Index vectors = std::clamp<Index>(columns / lanes, 1, hardware.lanes == 16 ? 4 : 2);
  const Index item_rows = vectors == 1 || (vectors == 2 && lanes == 16) ? 8 : 4;
  const Index rows = product.rows <= 16 ? 16 : 64;
  return {.group_rows = std::min(rows / item_rows, items),
          .group_columns = 1,
          .item_rows = item_rows,
          .item_vectors = vectors,
          .lanes = lanes,
          .depth = hardware.local_bytes >= Index{48} << 10 ? 64 : 32};
}

/// The depth of one running sum. Each part writes out a whole result, so only a small one can
/// afford many.
Index longest_part(const Product& product) {
  constexpr Index kLongest = 8192;
  constexpr Index kSmallResult = Index{1} << 16;
  if (product.depth <= kLongest) return kLongest;
  if (std::min(product.rows, product.columns) <= 4) return 64;
  return Index{product.batch} * product.rows * product.columns <= kSmallResult ? 512 : kLongest;
}

/// Cuts the depth so that there are `wanted` times as many sums, and none is too long to be
/// accurate.
void cut_depth(Product& product, Index wanted, Index grain) {
  constexpr Index kShortest = 256;
  const Index depth = std::max(product.depth, 1);
  const Index length = std::min(std::max(ceil_div(depth, std::max<Index>(wanted, 1)), kShortest),
                                longest_part(product));
  product.part_depth = narrow(ceil_div(length, grain) * grain);
  product.parts = narrow(ceil_div(depth, product.part_depth));
}

/// How a tile of a factor is read.
struct Reading {
  Reading(const Hardware& hardware, const Factor& factor, Buffer buffer, Index free_extent,
          Index depth_extent) {
    const auto is_dense = [](const Axis& axis) {
      return axis.inner.value > 1 && axis.steps[2].offset == 1;
    };
    along_depth = is_dense(factor.depth) || !is_dense(factor.free);
    const Axis& along = along_depth ? factor.depth : factor.free;
    const Axis& other = along_depth ? factor.free : factor.depth;
    // A run must lie in one pixel, so that it is all inside the image or all outside.
    if (!is_dense(along) || along.steps[2].x != 0) return;
    run = lanes_for(hardware, {along_depth ? depth_extent : free_extent, along.inner.value,
                               along.steps[0].offset, along.steps[1].offset, other.steps[0].offset,
                               other.steps[1].offset, other.steps[2].offset, factor.batch_step,
                               buffer.offset + along.start.offset + other.start.offset});
  }

  bool along_depth;
  Index run = 1;
};

Source source_with(std::string_view file, const Activation& activation) {
  Source source(file);
  source.define("REAL_ARITHMETIC", "");
  if (activation.applies)
    source.define("ACTIVATION", expression_of(activation.formula, Term::Value));
  return source;
}

Source tiled_source(const Hardware& hardware, const Product& product, const ProductBuffers& buffers,
                    const TileShape& tile) {
  const Reading left(hardware, product.left, buffers.left, tile.rows(), tile.depth);
  const Reading right(hardware, product.right, buffers.right, tile.columns(), tile.depth);
  return source_with("product.cl", buffers.fusion.activation)
      .define("GROUP_ROWS", tile.group_rows)
      .define("GROUP_COLUMNS", tile.group_columns)
      .define("ITEM_ROWS", tile.item_rows)
      .define("ITEM_VECTORS", tile.item_vectors)
      .define("LANES", tile.lanes)
      .define("DEPTH", tile.depth)
      .define("IS_GPU", hardware.is_gpu ? 1 : 0)
      .define("LEFT_ALONG_DEPTH", left.along_depth ? 1 : 0)
      .define("LEFT_RUN", left.run)
      .define("RIGHT_ALONG_DEPTH", right.along_depth ? 1 : 0)
      .define("RIGHT_RUN", right.run);
}

Factor factor_of(const Matrices& matrices, Index batch, const Axis& free, const Axis& depth) {
  return {
      .free = free, .depth = depth, .batch_step = narrow(batch > 1 ? matrices.batch_stride : 0)};
}

}  // namespace

Axis axis_of(const Digit& outer, const Digit& middle, const Digit& inner, Place start) {
  // An index's last digit should be one that changes, and the step of one that cannot is no
  // obstacle to aligned reads.
  if (inner.size == 1 && (middle.size > 1 || outer.size > 1))
    return axis_of({}, outer, middle, start);
  const auto step = [](const Digit& digit) {
    return digit.size > 1 ? Place{narrow(digit.offset), narrow(digit.y), narrow(digit.x)} : Place{};
  };
  return {.middle = divisor_of(middle.size),
          .inner = divisor_of(inner.size),
          .start = start,
          .steps = {step(outer), step(middle), step(inner)}};
}

void multiply(Product product, const ProductBuffers& buffers) {
  OpenClDevice& device = device_of(buffers.out);
  const Hardware& hardware = device.hardware;
  const Activation& activation = buffers.fusion.activation;
  product.p = activation.p;
  product.q = activation.q;

  const Index count = Index{product.batch} * product.rows * product.columns;
  const bool is_narrow = product.columns <= 2 && product.batch >= 4;
  const auto tile_of = [&](Index items) {
    return (hardware.is_gpu ? tile_for_gpu : tile_for_cpu)(hardware, product, items);
  };
  const auto source_of = [&](Index items) {
    return tiled_source(hardware, product, buffers, tile_of(items));
  };
  const TileShape tile =
      tile_of(is_narrow ? 1
                        : device.fitting_group(tile_of(hardware.group_size).items(), "multiply",
                                               source_of));
  const Index groups = is_narrow ? device.items(count).groups : tile.count_in(product);
  cut_depth(product, 4 * hardware.units / groups, tile.depth);
  if (count * product.parts > device.most_elements()) cut_depth(product, 1, product.depth);

  const Temporary partial(device, product.parts > 1 ? product.parts * count * kFloatBytes : 0);
  const auto launch = [&](const Source& source, const char* kernel, Grid grid,
                          const auto&... factors) {
    device.launch(source, kernel, grid, product, factors..., buffers.bias,
                  buffers.write == Write::Add ? buffers.out : buffers.fusion.addend, buffers.out,
                  partial.at());
  };
  if (is_narrow) {
    launch(source_with("product_items.cl", activation), "multiply_narrow",
           device.items(count * product.parts), buffers.left, buffers.right);
  } else {
    launch(tiled_source(hardware, product, buffers, tile), "multiply",
           {groups * product.parts, tile.items()}, buffers.left, buffers.right);
  }
  if (product.parts > 1)
    launch(source_with("product_items.cl", activation), "add_parts", device.items(count));
}

void matmul(const MatmulArgs& args) {
  if (args.dtype != DType::Float32) {
    fail(ErrorKind::DType, "a product on ", device_of(args.out).name(),
         " must be of float32, but is of ", args.dtype,
         "; convert the tensors with .float(), or move them with .cpu()");
  }
  const Matrices& left = args.left;
  const Matrices right =
      args.fusion.packed ? Matrices{args.right.buffer, 0, args.columns, 1} : args.right;
  Product product{};
  product.batch = narrow(args.batch);
  product.rows = narrow(args.rows);
  product.columns = narrow(args.columns);
  product.depth = narrow(args.depth);
  product.left = factor_of(left, args.batch, plain_axis(args.rows, left.row_stride),
                           plain_axis(args.depth, left.column_stride));
  product.right = factor_of(right, args.batch, plain_axis(args.columns, right.column_stride),
                            plain_axis(args.depth, right.row_stride));
  product.height = product.width = 1;
  product.out_rows = plain_axis(args.rows, args.columns);
  product.out_column_step = 1;
  product.out_batch_step = narrow(args.rows * args.columns);
  multiply(product, {.left = left.buffer,
                     .right = right.buffer,
                     .bias = args.bias,
                     .out = args.out,
                     .write = args.write,
                     .fusion = args.fusion});
}

/// Dense [depth, columns].
Index pack_matrix(const MatmulArgs& args, Buffer to) {
  const Matrices& from = args.right;
  if (to.handle != nullptr) {
    const Strided packed{.buffer = to, .dtype = DType::Float32, .strides = {args.columns, 1}};
    const Strided matrix{.buffer = from.buffer,
                         .dtype = DType::Float32,
                         .strides = {from.row_stride, from.column_stride}};
    copy_loop({.rank = 2, .shape = {args.depth, args.columns}, .operands = {packed, matrix}});
  }
  return args.depth * args.columns;
}

}  // namespace rushlight::opencl
