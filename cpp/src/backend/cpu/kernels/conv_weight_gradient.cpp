// The gradient of a convolution's weight, in the plan's packed form. A Product's rows are the taps
// and source channels, its columns are target channels, and its depth runs over the pixels.
//
// The pieces are dealt into a number of chunks that depends on the shape alone. Each chunk sums
// into a packed array of its own, and those are added in order, so threads cannot change the
// result.
#include "backend/cpu/kernels/conv_plan.h"
#include "backend/cpu/kernels/tiles.h"
#include "backend/cpu/kernels/winograd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

constexpr Index kWantedTasks = 16;
constexpr Index kRowsPerTask = 288;

/// Where each row of a pass's packed weights lies in the staged source.
const Index* tabulate_rows(const ConvPlan& plan, const Pass& pass, Scratch& scratch) {
  auto* rows = scratch.take<Index>(pass.depth);
  for (Index y_slot = 0, row = 0; y_slot < pass.y.slots; ++y_slot) {
    for (Index x_slot = 0; x_slot < pass.x.slots; ++x_slot) {
      for (Index channel = 0; channel < plan.group_sources; ++channel) {
        rows[row++] = plan.slot_offset(pass, y_slot, x_slot) + channel;
      }
    }
  }
  return rows;
}

/// The part of a pass's packed weights that one task computes.
struct Block {
  Index group, panel;
  Range rows;
};

void add_piece(const ConvPlan& plan, const Pass& pass, const Index* row_table, const Block& block,
               const Piece& piece, const float* staged, const float* gradient, float* packed,
               Write write) {
  const Index column = block.panel * pass.panels.width;
  const Index columns = pass.panels.columns_in(block.panel);
  const Index pixel_step = pass.x.step * plan.target_channels;
  const Index lines = piece.images * piece.steps;
  gradient += plan.target_channel(block.group, column);

  // A panel that is ragged, or a thin slice of each pixel, is gathered into whole vectors.
  const Index width = round_up(columns, kLanes);
  const bool gather = columns != width || pixel_step > 2 * kPanelColumns;
  Scratch scratch;
  auto* gathered = gather ? scratch.take<float>(lines * pass.x.count * width) : nullptr;
  auto* segments = scratch.take<Segment>(lines);
  for (Index image = 0, line = 0; image < piece.images; ++image) {
    for (Index step = 0; step < piece.steps; ++step, ++line) {
      const Index at =
          plan.target_offset(pass, piece.first_image + image, piece.first_step + step, 0);
      segments[line] = {plan.staged_offset(pass, image, step, 0),
                        gather ? line * pass.x.count * width : at};
      for (Index pixel = 0; gather && pixel < pass.x.count; ++pixel) {
        const float* from = gradient + at + pixel * pixel_step;
        float* to = gathered + segments[line].right + pixel * width;
        for_each_vector(columns,
                        [=](Index i, auto lanes) { Whole::store(to + i, lanes.load(from + i)); });
      }
    }
  }

  float* out = packed + plan.packed_offset(pass, block.group, block.panel) +
               block.rows.first * pass.panels.width;
  plan.multiply({
      .rows = block.rows.size(),
      .columns = width,
      .segments = segments,
      .segment_count = lines,
      .depth = pass.x.count,
      .left = staged + plan.source_channel(block.group, column),
      .left_rows = {row_table + block.rows.first, 0},
      .left_step = pass.x.source_step * plan.source_channels,
      .right = gather ? gathered : gradient,
      .right_step = gather ? width : pixel_step,
      .out = out,
      .out_rows = {nullptr, pass.panels.width},
      .bias = nullptr,
      .addend = write == Write::Add ? out : nullptr,
      .activation = {},
  });
}

/// Each share of the weights stages the source anew, and each chunk of the pieces has sums of its
/// own. This many shares balance the two costs.
Index most_shares(const ConvPlan& plan) {
  const auto staged = static_cast<double>(plan.staged_size * plan.piece_count + 1);
  const double balanced =
      __builtin_sqrt(4.0 * kWantedTasks * static_cast<double>(plan.packed_size) / staged);
  return max(static_cast<Index>(balanced) + 1, ceil_div(kWantedTasks, plan.piece_count));
}

void sum_over_pixels(const ConvArgs& args, const ConvPlan& plan, Scratch& scratch) {
  auto* row_tables = scratch.take<const Index*>(plan.pass_count);
  for (Index i = 0; i < plan.pass_count; ++i) {
    row_tables[i] = tabulate_rows(plan, plan.passes[i], scratch);
  }

  // Only bundles make a second pass, and those have one panel, so every pass splits the same way.

  const Index panels_per_group = plan.passes[0].panels.count;
  const Index panels = plan.groups * panels_per_group;
  const Index depth = plan.passes[0].depth;
  const Index wanted = most_shares(plan);
  const Index panel_shares = clamp(panels * depth / kRowsPerTask, 1, min(panels, wanted));
  const Index row_shares = min(ceil_div(depth, kRowsPerTask), ceil_div(wanted, panel_shares));
  const Index shares = row_shares * panel_shares;
  const Index chunks = clamp(workspace_floats() / plan.packed_size, 1,
                             min(ceil_div(kWantedTasks, shares), plan.piece_count));
  auto* sums = scratch.take<float>(chunks * plan.packed_size);

  parallel_for(chunks * shares, plan.cycles, [&](Index task) {
    const Index chunk = task / shares;
    const Range pieces = part_of(plan.piece_count, chunk, chunks);
    const Range own_panels = part_of(panels, task % shares / row_shares, panel_shares);
    Scratch own;
    auto* buffer = own.take<float>(plan.staged_size);
    for (Index index = pieces.first; index < pieces.last; ++index) {
      const Piece piece = plan.piece(index);
      const float* staged = plan.stage(data(args.in), piece, buffer);
      for (Index i = 0; i < plan.pass_count; ++i) {
        const Range rows = part_of(plan.passes[i].depth, task % row_shares, row_shares);
        for (Index panel = own_panels.first; panel < own_panels.last; ++panel) {
          add_piece(plan, plan.passes[i], row_tables[i],
                    {panel / panels_per_group, panel % panels_per_group, rows}, piece, staged,
                    data(args.out), sums + chunk * plan.packed_size,
                    index == pieces.first ? Write::Overwrite : Write::Add);
        }
      }
    }
  });
  plan.unpack_weights(sums, chunks, data(args.weight), args.write);
}

/// The taps along a row of the kernel whose source channels adjoin in memory.
Index adjoining_taps(const ConvArgs& args) { return args.x.dilation == 1 ? args.x.kernel : 1; }

/// Whether the target channels are too few to fill a vector, while the source's fill most.
bool is_thin(const ConvArgs& args) {
  const Index run = adjoining_taps(args) * args.in_channels;
  const Index weights = args.out_channels * args.y.kernel * args.x.kernel * args.in_channels;
  return args.groups == 1 && args.out_channels < kLanes && 4 * run >= 3 * round_up(run, kLanes) &&
         2 * weights <= workspace_floats();
}

/// Here a Product's rows are the target channels, and its columns are taps and source channels.
void add_thin_piece(const ConvArgs& args, const ConvPlan& plan, const Piece& piece, float* sums,
                    Write write) {
  const Pass& pass = plan.passes[0];
  Scratch scratch;
  const float* staged = plan.stage(data(args.in), piece, scratch.take<float>(plan.staged_size));
  auto* segments = scratch.take<Segment>(piece.images * piece.steps);
  for (Index line = 0; line < piece.images * piece.steps; ++line) {
    const Index image = line / piece.steps;
    const Index step = line % piece.steps;
    segments[line] = {
        plan.target_offset(pass, piece.first_image + image, piece.first_step + step, 0),
        plan.staged_offset(pass, image, step, 0)};
  }
  const Panels panels(adjoining_taps(args) * args.in_channels);
  for (Index tap = 0; tap < args.y.kernel * args.x.kernel; tap += adjoining_taps(args)) {
    for (Index panel = 0; panel < panels.count; ++panel) {
      float* out = sums + tap * args.in_channels + panel * panels.width;
      multiply({
          .rows = args.out_channels,
          .columns = panels.columns_in(panel),
          .segments = segments,
          .segment_count = piece.images * piece.steps,
          .depth = pass.x.count,
          .left = data(args.out),
          .left_rows = {nullptr, 1},
          .left_step = args.out_channels,
          .right = staged + plan.slot_offset(pass, tap / args.x.kernel, tap % args.x.kernel) +
                   panel * panels.width,
          .right_step = pass.x.source_step * args.in_channels,
          .out = out,
          .out_rows = {nullptr, pass.depth},
          .bias = nullptr,
          .addend = write == Write::Add ? out : nullptr,
          .activation = {},
      });
    }
  }
}

void sum_thin(const ConvArgs& args) {
  Scratch scratch;
  const ConvPlan plan(args, false, 0, scratch, true);
  const Index depth = plan.passes[0].depth;
  const Index size = args.out_channels * depth;
  const Index chunks = clamp(workspace_floats() / size - 1, 1, min(kWantedTasks, plan.piece_count));
  auto* sums = scratch.take<float>(chunks * size);
  parallel_for(chunks, plan.cycles / 4, [&](Index chunk) {
    const Range pieces = part_of(plan.piece_count, chunk, chunks);
    for (Index index = pieces.first; index < pieces.last; ++index)
      add_thin_piece(args, plan, plan.piece(index), sums + chunk * size,
                     index == pieces.first ? Write::Overwrite : Write::Add);
  });

  for (Index chunk = 1; chunk < chunks; ++chunk)
    copy_run(sums, sums + chunk * size, size, Write::Add);
  const Index taps = depth / args.in_channels;
  auto* turned = scratch.take<float>(depth);
  for (Index target = 0; target < args.out_channels; ++target) {
    copy_tile(float_tile(turned, taps, 1), float_tile(sums + target * depth, 1, args.in_channels),
              args.in_channels, taps);
    copy_run(data(args.weight) + target * depth, turned, depth, args.write);
  }
}

}  // namespace

void conv_weight_gradient(const ConvArgs& args) {
  if (is_thin(args)) return sum_thin(args);
  if (winograd::suits(args, winograd::Direction::WeightGradient) &&
      winograd::try_weight_gradient(args))
    return;
  for_each_plan(args, false, [&](const ConvPlan& plan, Scratch& scratch) {
    sum_over_pixels(args, plan, scratch);
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
