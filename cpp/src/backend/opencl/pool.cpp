#include "backend/geometry.h"
#include "backend/opencl/launchers.h"
#include "core/scratch.h"

namespace rushlight::opencl {
namespace {

/// The table that pool.cl describes.
std::vector<cl_int> numbers_of(const Links& links, Index positions) {
  std::vector<cl_int> numbers;
  for (Index i = 0; i <= positions; ++i)
    numbers.push_back(narrow(positions + 1 + 2 * links.starts[i]));
  for (const Link& link : std::span(links.links, links.starts[positions]))
    numbers.insert(numbers.end(), {narrow(link.offset), std::bit_cast<cl_int>(link.value)});
  return numbers;
}

void gather_windows(const PoolArgs& args, bool transposed) {
  OpenClDevice& device = device_of(args.in);
  const auto own = transposed ? &Sweep::in : &Sweep::out;
  const auto other = transposed ? &Sweep::out : &Sweep::in;
  const Index height = args.y.sweep.*own;
  const Index width = args.x.sweep.*own;
  const Index source_row = args.x.sweep.*other * args.channels;
  Scratch scratch;
  const Links down =
      link(args.pooling, args.y, transposed, source_row, args.x.sweep.kernel, scratch);
  const Links across = link(args.pooling, args.x, transposed, args.channels, 1, scratch);
  const auto ys = device.table_of(numbers_of(down, height));
  const auto xs = device.table_of(numbers_of(across, width));

  const PoolMethod method = args.pooling != Pooling::Max ? kSum : transposed ? kToWinners : kMax;
  const Index lanes = lanes_for(
      device.hardware, {args.channels, args.in.offset, args.out.offset, args.winners.offset});
  const Index count = args.batch * height * width * args.channels / lanes;
  const Source source =
      Source("pool.cl").define("METHOD", static_cast<Index>(method)).define("LANES", lanes);
  const Index source_image = args.y.sweep.*other * source_row;
  const Buffer from = transposed ? args.out : args.in;
  const Buffer to = transposed ? args.in : args.out;
  device.launch(source, "pool", device.items(count), count, divisor_of(args.channels / lanes),
                divisor_of(width), divisor_of(height), source_image, args.write, ys->at(), xs->at(),
                from, to, args.winners);
}

}  // namespace

void pool(const PoolArgs& args) { gather_windows(args, false); }
void unpool(const PoolArgs& args) { gather_windows(args, true); }

}  // namespace rushlight::opencl
