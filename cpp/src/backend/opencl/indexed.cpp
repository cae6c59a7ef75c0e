#include <array>

#include "backend/geometry.h"
#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

void offsets(const OffsetsArgs& args) {
  const auto& [out, x, y, g] = args.loop.operands;
  const bool writes = out.buffer.handle != x.buffer.handle;
  const Walk walk = walk_of(args.loop);
  OpenClDevice& device = device_of(out.buffer);
  device.launch(Source("indexed.cl"), "offsets", device.items(walk.count), walk, args.size,
                args.stride, args.wraps, args.write, writes, out.buffer, x.buffer,
                Check{Check::Kind::Position, args.op});
}

void gather(const IndexedArgs& args) {
  const auto& [values, x, y, g] = args.loop.operands;
  const Walk walk = walk_of(args.loop);
  OpenClDevice& device = device_of(x.buffer);
  device.launch(Source("indexed.cl"), "gather", device.items(walk.count), walk, args.offset_unit,
                args.bound, values.buffer, x.buffer, y.buffer,
                Check{Check::Kind::Position, args.op});
}

void scatter(const IndexedArgs& args) {
  const auto& [values, x, y, g] = args.loop.operands;
  OpenClDevice& device = device_of(x.buffer);
  if (args.write == Write::Add) refuse_float64(x.dtype, x.buffer);
  Loop keyed_axes = args.loop;
  Loop slice_axes = args.loop;
  for (int axis = 0; axis < args.loop.rank; ++axis)
    (y.strides[axis] == 0 && x.strides[axis] != 0 ? keyed_axes : slice_axes).shape[axis] = 1;
  const Walk keyed = walk_of(keyed_axes);
  const Walk slice = walk_of(slice_axes);

  const Source source("indexed.cl");
  const Temporary targets(device, keyed.count * kIndexBytes);
  const Temporary order(device, keyed.count * kIndexBytes);
  device.launch(source, "find_targets", device.items(keyed.count), keyed, args.offset_unit,
                args.bound, targets.at(), y.buffer, Check{Check::Kind::Position, args.op});
  sort({DType::Int64, 1, keyed.count, keyed.count, false, targets.at(), order.at()});
  device.launch(source, "scatter", device.items(Index{keyed.count} * slice.count), keyed, slice,
                args.write, values.buffer, x.buffer, targets.at(), order.at());
}

void sort(const SortArgs& args) {
  constexpr Index kRunsPerMerge = 8;
  refuse_float64(args.dtype, args.in);
  OpenClDevice& device = device_of(args.in);
  const bool is_real = args.dtype == DType::Float32;
  const Source source =
      Source("sort.cl").define("T", is_real ? "float" : "long").define("REAL", is_real ? 1 : 0);
  const Index count = args.rows * args.length;
  const std::array<Temporary, 2> orders{
      {{device, count * kIndexBytes}, {device, count * kIndexBytes}}};
  Buffer before{};
  for (Index run = 1, pass = 0; pass == 0 || run < args.length; run *= kRunsPerMerge, ++pass) {
    const Index merged = std::min(run * kRunsPerMerge, args.length);
    const bool is_last = merged == args.length;
    const Buffer after = is_last ? args.out : orders[pass % 2].at();
    device.launch(source, "merge", device.items(count), args.rows, args.length,
                  is_last ? args.count : args.length, run, merged, args.descending, args.in, before,
                  after);
    before = after;
  }
}

}  // namespace rushlight::opencl
