#include "backend/geometry.h"
#include "backend/opencl/launchers.h"
#include "core/scratch.h"

namespace rushlight::opencl {
namespace {

enum class Method : std::uint8_t { Sum, Max, ToWinners };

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
  const auto ys = device.table_of(numbers_of(
      link(args.pooling, args.y, transposed, source_row, args.x.sweep.kernel, scratch), height));
  const auto xs = device.table_of(
      numbers_of(link(args.pooling, args.x, transposed, args.channels, 1, scratch), width));

  const Method method = args.pooling != Pooling::Max ? Method::Sum
                        : transposed                 ? Method::ToWinners
                                                     : Method::Max;
  const Index lanes = lanes_for(
      device.hardware, {args.channels, args.in.offset, args.out.offset, args.winners.offset});
  const Index count = args.batch * height * width * args.channels / lanes;
  device.launch(
      Source("pool.cl").define("METHOD", static_cast<Index>(method)).define("LANES", lanes), "pool",
      device.items(count), count, divisor_of(args.channels / lanes), divisor_of(width),
      divisor_of(height), args.y.sweep.*other * source_row, args.write, ys->at(), xs->at(),
      transposed ? args.out : args.in, transposed ? args.in : args.out, args.winners);
}

}  // namespace

void pool(const PoolArgs& args) { gather_windows(args, false); }
void unpool(const PoolArgs& args) { gather_windows(args, true); }

}  // namespace rushlight::opencl
