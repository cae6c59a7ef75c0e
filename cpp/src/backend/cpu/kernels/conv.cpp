// Convolution and its transpose. A Product's rows are target pixels, its columns are target
// channels, and its depth runs over the kernel's taps and the source channels.
#include "backend/cpu/kernels/conv_plan.h"
#include "backend/cpu/kernels/winograd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// What the Products of one pass share, in every piece. A smaller piece uses the first rows.
struct PassTables {
  Index* source_rows;
  Index* target_rows;
  Segment* segments;
  Index segment_count, depth;
  float* bias;  ///< [group, panel, width], or null
};

float* packed_bias(const ConvPlan& plan, const Pass& pass, const float* bias, Scratch& scratch) {
  const Index group_size = pass.panels.count * pass.panels.width;
  auto* packed = scratch.take<float>(plan.groups * group_size);
  fill(packed, plan.groups * group_size, 0);
  for (Index group = 0; group < plan.groups; ++group) {
    for (Index member = 0; member < pass.x.members; ++member) {
      copy_run(packed + group * group_size + member * plan.group_targets,
               bias + plan.target_channel(group, 0), plan.group_targets);
    }
  }
  return packed;
}

PassTables tabulate(const ConvPlan& plan, const Pass& pass, const float* bias, Scratch& scratch) {
  PassTables tables{};
  const Index steps = pass.steps_in(0, plan.piece_steps);
  tables.source_rows = scratch.take<Index>(plan.piece_images * steps * pass.x.count);
  tables.target_rows = scratch.take<Index>(plan.piece_images * steps * pass.x.count);
  for (Index image = 0, row = 0; image < plan.piece_images; ++image) {
    for (Index step = 0; step < steps; ++step) {
      for (Index column = 0; column < pass.x.count; ++column, ++row) {
        tables.source_rows[row] = plan.staged_offset(pass, image, step, column);
        tables.target_rows[row] = plan.target_offset(pass, image, step, column);
      }
    }
  }

  // Slots that adjoin in memory make one long segment.
  const bool adjoining = pass.x.pitch == 1 && plan.groups == 1;
  const Index run = adjoining ? max(pass.x.slots, 1) : 1;
  tables.depth = run * plan.group_sources;
  tables.segments = scratch.take<Segment>(pass.y.slots * pass.x.slots);
  for (Index y_slot = 0; y_slot < pass.y.slots; ++y_slot) {
    for (Index x_slot = 0; x_slot < pass.x.slots; x_slot += run) {
      const Index packed_row = tables.segment_count * tables.depth;
      tables.segments[tables.segment_count++] = {plan.slot_offset(pass, y_slot, x_slot),
                                                 packed_row * pass.panels.width};
    }
  }
  if (bias != nullptr) tables.bias = packed_bias(plan, pass, bias, scratch);
  return tables;
}

/// A bundle's weights are zero where a member does not read a slot, and zero times infinity is NaN.
/// This gives each member only its own slots, in the same order, so finite results keep their bits.
void multiply_members(const ConvPlan& plan, const Pass& pass, Product product, Segment* segments) {
  const Index taps = plan.x.sweep.kernel;
  product.columns = plan.group_targets;
  product.segments = segments;
  product.depth = plan.group_sources;
  for (Index member = 0; member < pass.x.members; ++member) {
    product.segment_count = 0;
    for (Index y_slot = 0; y_slot < pass.y.slots; ++y_slot) {
      for (Index i = 0, x_slot = 0; i < taps; ++i) {
        if (!plan.x.find_slot(pass.x, member, plan.x.transposed ? taps - 1 - i : i, x_slot))
          continue;
        const Index packed_row = (y_slot * pass.x.slots + x_slot) * plan.group_sources;
        segments[product.segment_count++] = {plan.slot_offset(pass, y_slot, x_slot),
                                             packed_row * pass.panels.width};
      }
    }
    multiply(product);
    product.right += plan.group_targets;
    product.out += plan.group_targets;
    product.addend = advanced(product.addend, plan.group_targets);
  }
}

void correlate(const ConvArgs& args, const ConvPlan& plan, Scratch& scratch) {
  const float* source = data(plan.y.transposed ? args.out : args.in);
  float* target = data(plan.y.transposed ? args.in : args.out);
  const float* addend = addend_of(args.fusion, args.write, target);
  float* weights = data(args.weight);
  if (!args.fusion.packed || plan.packs_on_each_call) {
    weights = scratch.take<float>(plan.packed_size);
    plan.pack_weights(data(args.weight), weights);
  }
  auto* all_tables = scratch.take<PassTables>(plan.pass_count);
  for (Index i = 0; i < plan.pass_count; ++i) {
    all_tables[i] = tabulate(plan, plan.passes[i], data(args.bias), scratch);
  }

  // With too few pieces for the threads, each piece's panels are shared out too. No sum changes.
  const Index shares = min(ceil_div(2 * available_threads() - 1, plan.piece_count),
                           plan.groups * plan.passes[0].panels.count);
  parallel_for(plan.piece_count * shares, plan.cycles, [&](Index task) {
    const Piece piece = plan.piece(task % plan.piece_count);
    Scratch own;
    const float* staged = plan.stage(source, piece, own.take<float>(plan.staged_size));
    auto* member_segments = own.take<Segment>(args.y.kernel * args.x.kernel);
    const bool splits_bundles = plan.has_bundles() && !plan.is_finite(source, piece);
    for (Index i = 0; i < plan.pass_count; ++i) {
      const Pass& pass = plan.passes[i];
      const PassTables& tables = all_tables[i];
      const Index corner = plan.target_offset(pass, piece.first_image, piece.first_step, 0) -
                           plan.target_offset(pass, 0, 0, 0);
      const Range panels =
          part_of(plan.groups * pass.panels.count, task / plan.piece_count, shares);
      for (Index index = panels.first; index < panels.last; ++index) {
        const Index group = index / pass.panels.count;
        const Index panel = index % pass.panels.count;
        const Index column = panel * pass.panels.width;
        const Index start = corner + plan.target_channel(group, column);
        const Product product{
            .rows = piece.images * pass.steps_in(piece.first_step, piece.steps) * pass.x.count,
            .columns = pass.panels.columns_in(panel),
            .segments = tables.segments,
            .segment_count = tables.segment_count,
            .depth = tables.depth,
            .left = staged + plan.source_channel(group, column),
            .left_rows = {tables.source_rows, 0},
            .left_step = plan.depthwise ? plan.source_channels : 1,
            .right = weights + plan.packed_offset(pass, group, panel),
            .right_step = pass.panels.width,
            .out = target + start,
            .out_rows = {tables.target_rows, 0},
            .bias = advanced(tables.bias, index * pass.panels.width),
            .addend = advanced(addend, start),
            .activation = args.fusion.activation,
        };
        splits_bundles ? multiply_members(plan, pass, product, member_segments)
                       : plan.multiply(product);
      }
    }
  });
}

bool prefers_winograd(ConvArgs args, bool transposed) {
  // A weight has one packed form, so one size decides for all. Winograd's stride is 1.
  const auto resize = [](Sweep& sweep, Index in) {
    sweep.out += in - sweep.in;
    sweep.in = in;
  };
  if (args.fusion.typical_width > 0) {
    resize(args.y, args.fusion.typical_height);
    resize(args.x, args.fusion.typical_width);
  }
  return winograd::suits(
      args, transposed ? winograd::Direction::Transposed : winograd::Direction::Forward);
}

void convolve(const ConvArgs& args, bool transposed) {
  if (prefers_winograd(args, transposed)) return winograd::convolve(args, transposed);
  for_each_plan(args, transposed,
                [&](const ConvPlan& plan, Scratch& scratch) { correlate(args, plan, scratch); });
}

}  // namespace

Index pack_conv(const ConvArgs& args, bool transposed, Buffer to) {
  if (prefers_winograd(args, transposed)) return winograd::pack(args, transposed, data(to));
  Scratch scratch;
  const ConvPlan plan(args, transposed, 0, scratch);
  if (plan.packs_on_each_call) {
    const Index size = args.out_channels * args.in_channels * args.y.kernel * args.x.kernel;
    if (to.handle != nullptr) copy_run(data(to), data(args.weight), size);
    return size;
  }
  if (to.handle != nullptr) plan.pack_weights(data(args.weight), data(to));
  return plan.packed_size;
}

void conv(const ConvArgs& args) { convolve(args, false); }
void conv_transposed(const ConvArgs& args) { convolve(args, true); }

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
