// The gradient of the transformed weight is, for each point, the product of the transformed inputs
// and the transformed gradients, summed over the tiles. A task takes one block of the channels and
// one chunk of the tiles. The chunks depend on the shape alone, and are added in order.
#include "backend/cpu/kernels/weight_block.h"
#include "backend/cpu/kernels/winograd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA::winograd {
namespace {

constexpr Index kWantedTasks = 16;
constexpr Index kBlockTiles = 128, kBlockChannels = 64;

/// From the sums at each point to [source, tap, target].
void gather_taps(const Planes& sums, Index sources, float* taps) {
  for (Index source = 0; source < sources; ++source) {
    for (Index column = 0; column < sums.width; column += kLanes) {
      transform_grid<GatherTaps>(
          sums.grid_at(source, column),
          {taps + source * kTapCount * sums.width + column, kTaps * sums.width, sums.width});
    }
  }
}

float energy_of(const float* values, Index rows, Index row_stride, Index width) {
  Vec energy = 0;
  for (Index row = 0; row < rows; ++row) {
    Vec own = 0;
    for (Index column = 0; column < width; column += kLanes) {
      const Vec value = Whole::load(values + row * row_stride + column);
      own = multiply_add(value, value, own);
    }
    energy += own;
  }
  return sum_of(energy);
}

/// Whether the taps are finite, and not the small remains of large sums that cancelled. That
/// happens where a huge pixel shares a tile with gradients outside its windows.
bool is_reliable(const Planes& sums, Index sources, const float* taps) {
  constexpr float kUsualRatio = 1500;  // from the transforms' gains, for random data
  float total = 0;
  for (Index point = 0; point < kPoints; ++point)
    total += energy_of(sums.at(point), sources, sums.width, sums.width);
  for (Index tap = 0; tap < kTapCount; ++tap) {
    const float own =
        energy_of(taps + tap * sums.width, sources, kTapCount * sums.width, sums.width);
    if (!(total / (kUsualRatio * kWidestRange) - own <= 0)) return false;
  }
  return true;
}

bool is_all_round(const TiledImages& images) {
  const Index count = images.batch * images.height * images.width * images.channels;
  for (Index i = 0; i < count; ++i) {
    if (!is_round(images.pixels[i])) return false;
  }
  return true;
}

/// Returns whether the result is reliable.
bool sum_over_tiles(const Problem& problem, Range tiles, Range sources, Range targets,
                    float* taps) {
  const Index per_tile =
      kPoints * (round_up(sources.size(), kLanes) + round_up(targets.size(), kLanes));
  const Index blocks =
      ceil_div(tiles.size(), clamp(workspace_floats() / (2 * per_tile), 1, kBlockTiles));
  const Index most = ceil_div(tiles.size(), blocks);
  Scratch scratch;
  const Planes inputs(most, sources.size(), scratch), gradients(most, targets.size(), scratch);
  const Planes sums(sources.size(), targets.size(), scratch);
  const Panels panels(sums.width);
  const Segment whole{0, 0};
  for (Index block = 0; block < blocks; ++block) {
    const Range part = part_of(tiles.size(), block, blocks);
    const Range own{tiles.first + part.first, tiles.first + part.last};
    problem.source.spread<SpreadInputs>(own, sources, inputs);
    problem.target.spread<SpreadOutputs>(own, targets, gradients);
    for (Index point = 0; point < kPoints; ++point) {
      for (Index panel = 0; panel < panels.count; ++panel) {
        float* out = sums.at(point) + panel * panels.width;
        multiply({
            .rows = sources.size(),
            .columns = panels.columns_in(panel),
            .segments = &whole,
            .segment_count = 1,
            .depth = own.size(),
            .left = inputs.at(point),
            .left_rows = {nullptr, 1},
            .left_step = inputs.width,
            .right = gradients.at(point) + panel * panels.width,
            .right_step = gradients.width,
            .out = out,
            .out_rows = {nullptr, sums.width},
            .bias = nullptr,
            .addend = block > 0 ? out : nullptr,
            .activation = {},
        });
      }
    }
  }
  gather_taps(sums, sources.size(), taps);
  return is_reliable(sums, sources.size(), taps);
}

}  // namespace

bool try_weight_gradient(const ConvArgs& args) {
  const Problem problem(args, false);
  if (is_all_round(problem.source) && is_all_round(problem.target)) return false;
  const Panels sources(args.in_channels, kBlockChannels),
      targets(args.out_channels, kBlockChannels);
  const Index shares = sources.count * targets.count;
  const Index tiles = problem.target.tile_count();
  const Index block_floats = sources.width * kTapCount * targets.width;
  const Index chunks =
      clamp(min(2 * tiles / kBlockTiles, workspace_floats() / (shares * block_floats)), 1,
            ceil_div(kWantedTasks, shares));
  const auto block_of = [&](Index share) {
    const Range columns = targets.range_of(share % targets.count);
    return WeightBlock{data(args.weight), false,
                       kTapCount,         args.in_channels,
                       args.out_channels, sources.range_of(share / targets.count),
                       columns,           round_up(columns.size(), kLanes)};
  };
  Scratch scratch;
  auto* partial = scratch.take<float>(shares * chunks * block_floats);
  auto* reliable = scratch.take<bool>(shares * chunks);
  parallel_for(shares * chunks, block_cycles(tiles, args.in_channels, args.out_channels),
               [&](Index task) {
                 const WeightBlock block = block_of(task % shares);
                 reliable[task] =
                     sum_over_tiles(problem, part_of(tiles, task / shares, chunks), block.sources,
                                    block.targets, partial + task * block_floats);
               });
  for (Index task = 0; task < shares * chunks; ++task) {
    if (!reliable[task]) return false;
  }

  const Index slices = ceil_div(sources.width, kLanes);
  parallel_for(
      shares * slices, cycles_for(shares * block_floats, 8 + 2.0 * static_cast<double>(chunks)),
      [&](Index task) {
        WeightBlock block = block_of(task / slices);
        const Index skipped = task % slices * kLanes;
        block.sources = {block.sources.first + skipped,
                         min(block.sources.last, block.sources.first + skipped + kLanes)};
        if (block.sources.size() <= 0) return;
        Scratch own;
        auto* total = own.take<float>(block.size());
        fill(total, block.size(), 0);
        if (args.write == Write::Add) block.read(total);
        for (Index chunk = 0; chunk < chunks; ++chunk) {
          const float* sums = partial + (chunk * shares + task / slices) * block_floats;
          copy_run(total, sums + skipped * kTapCount * block.pitch, block.size(), Write::Add);
        }
        block.write(total);
      });
  return true;
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
