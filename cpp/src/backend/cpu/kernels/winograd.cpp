// The forward pass and the input's gradient. The transformed weight is [panel, point, source,
// width]. In a frozen model it is followed by the plain one, as [panel, source, tap, width], and by
// a float that says whether it has a round filter.
#include "backend/cpu/kernels/winograd.h"

#include "backend/cpu/kernels/weight_block.h"

namespace rushlight::cpu::RUSHLIGHT_ISA::winograd {
namespace {

/// The floats of a weight that has `per_pair` of them for each source and target.
Index weight_size(const Problem& problem, Index per_pair = kPoints) {
  return per_pair * problem.source.channels * round_up(problem.target.channels, kLanes);
}

/// Copies some of the weight to `buffer`, as [source, tap, whole vectors].
void read_taps(const ConvArgs& args, bool transposed, const Problem& problem, Range sources,
               Range columns, float* buffer) {
  const WeightBlock block{
      data(args.weight),       transposed, kTapCount, problem.source.channels,
      problem.target.channels, sources,    columns,   round_up(columns.size(), kLanes)};
  if (columns.size() < block.pitch) fill(buffer, block.size(), 0);
  block.read(buffer);
}

/// Transforms the weights of up to kLanes sources, from `first`, into the panel of those columns.
void pack_slice(const ConvArgs& args, bool transposed, const Problem& problem, Index first,
                Range columns, float* panel) {
  const Index sources = problem.source.channels, width = round_up(columns.size(), kLanes);
  const Range slice{first, min(first + kLanes, sources)};
  Scratch scratch;
  auto* buffer = scratch.take<float>(slice.size() * kTapCount * width);
  read_taps(args, transposed, problem, slice, columns, buffer);
  const Index step = transposed ? -width : width;  // the transpose reverses the taps
  for (Index source = 0; source < slice.size(); ++source) {
    float* taps = buffer + (source * kTapCount + (transposed ? kTapCount - 1 : 0)) * width;
    float* points = panel + (first + source) * width;
    for (Index column = 0; column < width; column += kLanes) {
      transform_grid<SpreadTaps>({taps + column, kTaps * step, step},
                                 {points + column, kSide * sources * width, sources * width});
    }
  }
}

void transform_weight(const ConvArgs& args, bool transposed, const Problem& problem, float* to) {
  const Panels panels(problem.target.channels);
  const Index slices = ceil_div(problem.source.channels, kLanes);
  parallel_ranges(panels.count * slices, 3.0 * static_cast<double>(kPoints * panels.width),
                  [&](Range tasks) {
                    for (Index task = tasks.first; task < tasks.last; ++task) {
                      const Range columns = panels.range_of(task / slices);
                      pack_slice(args, transposed, problem, task % slices * kLanes, columns,
                                 to + kPoints * problem.source.channels * columns.first);
                    }
                  });
}

void multiply_planes(const Planes& inputs, Index tiles, Index sources, const float* panel,
                     Index width, const Planes& sums) {
  const Segment whole{0, 0};
  for (Index point = 0; point < kPoints; ++point) {
    multiply({
        .rows = tiles,
        .columns = width,
        .segments = &whole,
        .segment_count = 1,
        .depth = sources,
        .left = inputs.at(point),
        .left_rows = {nullptr, inputs.width},
        .left_step = 1,
        .right = panel + point * sources * width,
        .right_step = width,
        .out = sums.at(point),
        .out_rows = {nullptr, sums.width},
        .bias = nullptr,
        .addend = nullptr,
        .activation = {},
    });
  }
}

/// The `wanted` outputs of one vector of channels of one tile.
template <bool Plain, class Lanes>
[[gnu::noinline, gnu::flatten]] void gather_tile(const Grid& sums, const Grid& pixels,
                                                 OutputSet wanted, const Finish& finish,
                                                 Lanes lanes) {
  const Grid from = sums, to = pixels;  // copies that the stores cannot alias
  const Vec shift = finish.bias != nullptr ? lanes.load(finish.bias) : Vec(0);
  const float* addend = finish.addend;
  const bool rectifies = Rectifier::is(finish.activation);
  const Rectifier rectify(finish.activation);
  transform<GatherOutputs>(
      [&](int y, int x) { return Whole::load(from.at(y, x)); },
      [&](int y, int x, Vec value) {
        if (Plain) return lanes.store(to.at(y, x), value + shift);
        if ((wanted & output_at(y, x)) == 0) return;
        value += addend != nullptr ? shift + lanes.load(addend + (to.at(y, x) - to.corner)) : shift;
        lanes.store(to.at(y, x), rectifies ? rectify(value) : value);
      });
}

void gather_tiles(const TiledImages& images, Range tiles, Range columns, const Planes& sums,
                  const Finish& finish, const DirectOutputs& skipped) {
  const Index pitch = images.width * images.channels;
  const bool is_plain = finish.addend == nullptr && !Rectifier::is(finish.activation);
  images.for_each(tiles, [&](Index row, TiledImages::Corner corner) {
    const OutputSet wanted = images.outputs_inside(corner) & ~skipped.of_tile(row);
    const Index start = corner.offset + columns.first;
    for_each_vector(columns.size(), [&]<class Lanes>(Index column, Lanes lanes) {
      const auto gather =
          is_plain && wanted == kAllOutputs ? gather_tile<true, Lanes> : gather_tile<false, Lanes>;
      gather(sums.grid_at(row, column), {images.pixels + start + column, pitch, images.channels},
             wanted,
             {advanced(finish.bias, columns.first + column),
              advanced(finish.addend, start + column), finish.activation},
             lanes);
    });
    if (!finish.activation.applies || Rectifier::is(finish.activation)) return;
    // Each run of wanted outputs in a row.
    for (Index y = 0; y < kOutputs; ++y) {
      for (Index x = 0, first = 0; x <= kOutputs; ++x) {
        if (x < kOutputs && (wanted & output_at(y, x)) != 0) continue;
        if (x > first) {
          activate(finish.activation, images.pixels + start + y * pitch + first * images.channels,
                   x - first, images.channels, columns.size());
        }
        first = x + 1;
      }
    }
  });
}

/// Blocks of tiles and, if those are too few for the threads, shares of the panels. No sum changes.
struct Tasks {
  Tasks(const Problem& problem, const Panels& panels) {
    // Enough tiles to repay fetching the weights, and few enough that their planes stay in a cache.
    constexpr Index kCachedFloats = 1 << 17, kFewest = 48, kMost = 128;
    const Index per_tile = kPoints * (round_up(problem.source.channels, kLanes) + panels.width);
    const Index tiles = problem.target.tile_count();
    const bool is_one_block = tiles <= kMost && panels.count >= available_threads();
    const Index wanted = is_one_block ? kMost : clamp(kCachedFloats / per_tile, kFewest, kMost);
    const Index most = clamp(workspace_floats() / (2 * per_tile), 1, wanted);
    const Index needed = ceil_div(tiles, most);
    shares = min(ceil_div(available_threads(), needed), panels.count);
    blocks = max(needed, min(round_up(needed, ceil_div(available_threads(), shares)), tiles / 2));
  }

  Index blocks, shares;
};

}  // namespace

bool suits(const ConvArgs& args, Direction direction) {
  const auto is_plain = [](const Sweep& sweep) {
    return sweep.kernel == kTaps && sweep.stride == 1 && sweep.dilation == 1;
  };
  if (!is_plain(args.y) || !is_plain(args.x) || args.groups != 1) return false;
  const Problem problem(args, direction == Direction::Transposed);
  const auto& [source, target] = problem;
  if (!args.fusion.packed && 2 * weight_size(problem) > workspace_floats()) return false;

  // The direct method fills a vector with neighbouring pixels, under a wider kernel.
  const Index batch = args.fusion.packed ? 1 : args.batch;
  const Index bundle = max(kLanes / target.channels, 1);
  const double direct =
      product_cycles(batch * target.height * ceil_div(target.width, bundle),
                     kTaps * (kTaps + bundle - 1) * source.channels, target.channels);
  const double tiled = block_cycles(batch * target.tiles_down * target.tiles_across,
                                    source.channels, target.channels);
  const double cycles_per_weight_vector =
      args.fusion.packed || direction == Direction::WeightGradient ? 1.5 : 5;
  return 1.15 * tiled + cycles_for(weight_size(problem), cycles_per_weight_vector) < direct;
}

Index pack(const ConvArgs& args, bool transposed, float* to) {
  const Problem problem(args, transposed);
  const Index sources = problem.source.channels, size = weight_size(problem, kPoints + kTapCount);
  if (to == nullptr) return size + 1;
  transform_weight(args, transposed, problem, to);
  const Panels panels(problem.target.channels);
  for (Index panel = 0; panel < panels.count; ++panel) {
    const Range columns = panels.range_of(panel);
    read_taps(args, transposed, problem, {0, sources}, columns,
              to + weight_size(problem) + kTapCount * sources * columns.first);
  }
  to[size] = has_round_filter(args, transposed) ? 1 : 0;
  return size + 1;
}

void convolve(const ConvArgs& args, bool transposed) {
  const Problem problem(args, transposed);
  const TiledImages &source = problem.source, &target = problem.target;
  const Panels panels(target.channels);
  const Tasks tasks(problem, panels);
  const bool is_packed = args.fusion.packed;
  float* weights = data(args.weight);
  const bool all_direct = is_packed ? weights[weight_size(problem, kPoints + kTapCount)] != 0
                                    : has_round_filter(args, transposed);
  // A panel that only one task reads is transformed by that task, and so stays in its cache.
  const bool packs_late = !is_packed && tasks.blocks == 1;
  Scratch scratch;
  if (!is_packed && !packs_late && !all_direct)
    transform_weight(args, transposed, problem,
                     weights = scratch.take<float>(weight_size(problem)));
  const Finish finish{data(args.bias), addend_of(args.fusion, args.write, target.pixels),
                      args.fusion.activation};

  const double cycles = block_cycles(target.tile_count(), source.channels, target.channels);
  parallel_for(tasks.blocks * tasks.shares, cycles, [&](Index task) {
    const Range tiles = part_of(target.tile_count(), task % tasks.blocks, tasks.blocks);
    const Range own_panels = part_of(panels.count, task / tasks.blocks, tasks.shares);
    Scratch own;
    const Planes inputs(tiles.size(), source.channels, own), sums(tiles.size(), panels.width, own);
    const Index per_pair = packs_late ? kPoints : is_packed ? 0 : kTapCount;
    auto* one_panel = own.take<float>(per_pair * source.channels * panels.width);
    DirectOutputs direct(problem, tiles, all_direct, own);

    if (!all_direct) {
      source.spread<SpreadInputs>(tiles, {0, source.channels}, inputs);
      for (Index panel = own_panels.first; panel < own_panels.last; ++panel) {
        const Range columns = panels.range_of(panel);
        for (Index first = 0; packs_late && first < source.channels; first += kLanes)
          pack_slice(args, transposed, problem, first, columns, one_panel);
        multiply_planes(
            inputs, tiles.size(), source.channels,
            packs_late ? one_panel : weights + kPoints * source.channels * columns.first,
            round_up(columns.size(), kLanes), sums);
        gather_tiles(target, tiles, columns, sums, finish, direct);
      }
    }
    if (direct.is_empty()) return;
    direct.stage(inputs.values);
    for (Index panel = own_panels.first; panel < own_panels.last; ++panel) {
      const Range columns = panels.range_of(panel);
      const Index packed_at = weight_size(problem) + kTapCount * source.channels * columns.first;
      if (!is_packed)
        read_taps(args, transposed, problem, {0, source.channels}, columns, one_panel);
      direct.multiply(is_packed ? weights + packed_at : one_panel, transposed, columns, finish);
    }
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
