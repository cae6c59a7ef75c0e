// Finds the outputs for which Winograd's method is too inexact, and computes those directly. The
// choice depends on a tile's own pixels and the weight alone, not on the threads or the batch.
//
// An energy is a sum of squares over the channels: of one pixel, or of an output's 3x3 window.
#include "backend/cpu/kernels/winograd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA::winograd {
namespace {

constexpr Index kTileOutputs = Index{kOutputs} * kOutputs;
constexpr Index kStripTiles = 16;
constexpr Index kStripColumns = kOutputs * kStripTiles;

/// Writes whole vectors.
[[gnu::flatten]] void measure_pixels(const float* pixels, Index count, Index channels,
                                     float* energies) {
  for_each_vector(count, [=]<class Pixels>(Index first, Pixels /*unused*/) {
    const Index last = std::is_same_v<Pixels, Whole> ? kLanes - 1 : count - first - 1;
    Vec sums[kLanes] = {};
    for_each_vector(channels, [&](Index channel, auto lanes) {
#pragma GCC unroll 16
      for (Index i = 0; i < kLanes; ++i) {
        const Vec value = lanes.load(pixels + (first + min(i, last)) * channels + channel);
        sums[i] = multiply_add(value, value, sums[i]);
      }
    });
    Whole::store(energies + first, sums_of<kLanes>(sums));
  });
}

/// The energies of the pixels that some neighbouring tiles of one row read.
struct Strip {
  /// `moves_down` says that it holds the tiles just above, which share two rows with these.
  void measure(const TiledImages& source, TiledImages::Corner corner, Index tiles,
               bool moves_down) {
    const Index width = kOutputs * tiles + kTaps - 1;
    const Range ys = source.rows_inside(corner, kSide), xs = source.columns_inside(corner, width);
    const float padding =
        source.padding_value * source.padding_value * static_cast<float>(source.channels);
    for (Index y = 0; y < kSide; ++y) {
      if (moves_down && y < kSide - kOutputs) {
        copy_run(pixels[y], pixels[y + kOutputs], round_up(width, kLanes));
        continue;
      }
      const Range own = y >= ys.first && y < ys.last ? xs : Range{0, 0};
      for (Index x = 0; x < own.first; x += kLanes) Whole::store(pixels[y] + x, padding);
      if (own.size() > 0) {
        measure_pixels(
            source.pixels + (corner.offset + (y * source.width + own.first) * source.channels),
            own.size(), source.channels, pixels[y] + own.first);
      }
      for (Index x = own.last; x < width; x += kLanes) Whole::store(pixels[y] + x, padding);
    }
  }

  /// Finds the windows that are far fainter than their tile's mean one. Only `height` rows and
  /// `width` columns of them matter, since the others lie outside the image.
  void find_faint(Index height, Index width, OutputSet* faint) const {
    float windows[kOutputs][kStripColumns];
    float totals[kStripColumns], faintest[kStripColumns];  // of each column
    for (Index x = 0; x < width; x += kLanes) {
      Vec lines[kSide];
#pragma GCC unroll 6
      for (Index y = 0; y < kSide; ++y) {
        const float* line = pixels[y] + x;
        lines[y] = Whole::load(line) + Whole::load(line + 1) + Whole::load(line + 2);
      }
      Vec total = 0, least = kInfinity;
#pragma GCC unroll 4
      for (Index y = 0; y < kOutputs; ++y) {
        const Vec window = lines[y] + lines[y + 1] + lines[y + 2];
        total += window;
        if (y < height) least = lesser(least, window);
        Whole::store(windows[y] + x, window);
      }
      Whole::store(totals + x, total);
      Whole::store(faintest + x, least);
    }
    for (Index first = 0; first < width; first += kOutputs) {
      float total = 0, least = kInfinity;
#pragma GCC unroll 4
      for (Index i = 0; i < kOutputs; ++i) {
        const float own = faintest[min(first + i, width - 1)];
        total += totals[first + i];
        least = own < least ? own : least;
      }
      const auto is_faint = [bound = total * (1 / (kTileOutputs * kWidestRange))](float window) {
        return !(window - bound >= 0);  // the difference is NaN if both are infinite
      };
      OutputSet& own = faint[first / kOutputs] = 0;
      if (!is_faint(least)) continue;
      for (Index y = 0; y < kOutputs; ++y) {
        for (Index x = 0; x < kOutputs; ++x)
          own |= is_faint(windows[y][first + x]) ? output_at(y, x) : 0;
      }
    }
  }

  float pixels[kSide][kStripColumns + 2 * kLanes] = {};
};

void find_faint(const Problem& problem, Range tiles, OutputSet* faint) {
  const TiledImages &source = problem.source, &target = problem.target;
  Strip strip;
  for (Index tile = tiles.first, count = 0; tile < tiles.last; tile += count) {
    const Index across = tile % source.tiles_across, row = tile / source.tiles_across;
    const Index down = row % source.tiles_down;
    const bool moves_down = down > 0 && count == source.tiles_across;
    count = min(min(source.tiles_across - across, tiles.last - tile), kStripTiles);
    strip.measure(source, source.corner_at(row / source.tiles_down, down, across), count,
                  moves_down);
    strip.find_faint(target.height - kOutputs * down,
                     min(kOutputs * count, target.width - kOutputs * across),
                     faint + (tile - tiles.first));
  }
}

/// Whether a window of a staged tile is all zeros, as many are in a sparse gradient.
bool is_blank(const float* window, Index channels) {
  for (Index y = 0; y < kTaps; ++y, window += kSide * channels) {
    Mask found{};
    for_each_vector(kTaps * channels,
                    [&](Index i, auto lanes) { found = found || lanes.load(window + i) != 0; });
    if (any_of(found)) return false;
  }
  return true;
}

}  // namespace

bool has_round_filter(const ConvArgs& args, bool transposed) {
  const Index sources = transposed ? args.out_channels : args.in_channels;
  const Index targets = transposed ? args.in_channels : args.out_channels;
  const auto is_round_filter = [&](Index target) {
    bool is_zero = true;
    for (Index source = 0; source < sources; ++source) {
      const Index pair = transposed ? source * targets + target : target * sources + source;
      const float* taps = data(args.weight) + pair * kTapCount;
      for (Index tap = 0; tap < kTapCount; ++tap) {
        if (!is_round(taps[tap])) return false;
        is_zero &= taps[tap] == 0;
      }
    }
    return !is_zero;
  };
  for (Index target = 0; target < targets; ++target) {
    if (is_round_filter(target)) return true;
  }
  return false;
}

DirectOutputs::DirectOutputs(const Problem& problem, Range tiles, bool all, Scratch& scratch)
    : problem_(problem),
      tiles_(tiles),
      chosen_(scratch.take<OutputSet>(tiles.size())),
      source_rows_(scratch.take<Index>(tiles.size() * kTileOutputs)),
      target_rows_(scratch.take<Index>(tiles.size() * kTileOutputs)),
      blanks_{tiles.size() * kTileOutputs, tiles.size() * kTileOutputs} {
  if (!all) find_faint(problem, tiles, chosen_);
  problem.target.for_each(tiles, [&](Index row, TiledImages::Corner corner) {
    if (all) chosen_[row] = kAllOutputs;
    if (chosen_[row] != 0) chosen_[row] &= problem.target.outputs_inside(corner);
  });
}

bool DirectOutputs::is_empty() const {
  OutputSet any = 0;
  for (Index row = 0; row < tiles_.size(); ++row) any |= chosen_[row];
  return any == 0;
}

void DirectOutputs::stage(float* buffer) {
  const TiledImages &source = problem_.source, &target = problem_.target;
  const Index channels = source.channels;
  staged_ = buffer;
  source.for_each(tiles_, [&](Index row, TiledImages::Corner corner) {
    if (chosen_[row] == 0) return;
    const Range ys = source.rows_inside(corner, kSide), xs = source.columns_inside(corner, kSide);
    float* tile = buffer + row * kPoints * channels;
    if (ys.size() < kSide || xs.size() < kSide)
      fill(tile, kPoints * channels, source.padding_value);
    for (Index y = ys.first; y < ys.last && xs.size() > 0; ++y) {
      copy_run(tile + (y * kSide + xs.first) * channels,
               source.pixels + (corner.offset + (y * source.width + xs.first) * channels),
               xs.size() * channels);
    }
  });
  target.for_each(tiles_, [&](Index row, TiledImages::Corner corner) {
    for (Index y = 0; y < kOutputs && chosen_[row] != 0; ++y) {
      for (Index x = 0; x < kOutputs; ++x) {
        if ((chosen_[row] & output_at(y, x)) == 0) continue;
        const Index window = (row * kPoints + y * kSide + x) * channels;
        const Index place = is_blank(buffer + window, channels) ? --blanks_.first : sums_.last++;
        source_rows_[place] = window;
        target_rows_[place] = corner.offset + (y * target.width + x) * target.channels;
      }
    }
  });
}

void DirectOutputs::multiply(const float* taps, bool transposed, Range columns,
                             const Finish& finish) const {
  const Index sources = problem_.source.channels, width = round_up(columns.size(), kLanes);
  Segment segments[kTapCount];
  for (Index tap = 0; tap < kTapCount; ++tap) {
    segments[tap] = {(tap / kTaps * kSide + tap % kTaps) * sources,
                     (transposed ? kTapCount - 1 - tap : tap) * width};
  }
  float bias[kPanelColumns] = {};
  if (finish.bias != nullptr) copy_run(bias, finish.bias + columns.first, columns.size());
  const auto compute = [&](Range outputs, Index tap_count) {
    RUSHLIGHT_ISA::multiply({
        .rows = outputs.size(),
        .columns = columns.size(),
        .segments = segments,
        .segment_count = tap_count,
        .depth = sources,
        .left = staged_,
        .left_rows = {source_rows_ + outputs.first, 0},
        .left_step = 1,
        .right = taps,
        .right_step = kTapCount * width,
        .out = problem_.target.pixels + columns.first,
        .out_rows = {target_rows_ + outputs.first, 0},
        .bias = bias,
        .addend = advanced(finish.addend, columns.first),
        .activation = finish.activation,
    });
  };
  compute(sums_, kTapCount);
  compute(blanks_, 0);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
