#include "backend/cpu/kernels/conv_plan.h"

#include "backend/conv_phases.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

namespace {

// Choosing a bundle.
constexpr Index kWidestBundle = 2 * kLanes;  ///< in columns
constexpr Index kStoreCost = 4;              ///< of a vector, in multiply-adds
constexpr Index kWorthwhilePercent = 90;     ///< a wider bundle must cost less than this share

// Cutting pieces. Their rows should fit the first-level cache, yet be enough to repay fetching the
// weights.
constexpr Index kCacheFloats = 8192;
constexpr Index kWantedPieces = 32;  ///< so that threads can share the work evenly
constexpr Index kFewestRows = 128, kMostRows = 1024;
// A row's scratch, in floats, beside a panel of results.
constexpr Index kStagingMargin = 2;  ///< times its share of the source, since bands overlap
constexpr Index kOffsetFloats = 2 * sizeof(Index) / sizeof(float);  ///< in and out, for each pass

/// Weights that are packed ahead take no scratch, and their form must not follow the limit.
Index room_for_weights(const ConvArgs& args) {
  return args.fusion.packed ? INT64_MAX : workspace_floats();
}

}  // namespace

Phase ConvAxis::phase_at(Index first, Index members, Index count, Index step) const {
  const ConvPhase head = conv_phase(sweep, transposed, first);
  Index lowest = INT64_MAX;
  Index highest = INT64_MIN;
  for (Index member = 0; member < min(members, head.step); ++member) {
    const ConvPhase own = member == 0 ? head : conv_phase(sweep, transposed, first + member);
    if (own.taps == 0) continue;
    const Index last_tap = own.origin + (own.taps - 1) * own.pitch;
    const Index later_members = (members - 1 - member) / own.step;  // that are in this one's phase
    lowest = min(lowest, min(own.origin, last_tap));
    highest = max(highest, max(own.origin, last_tap) + later_members * own.source_step);
  }
  const Index pitch = members == 1 ? max(head.pitch, -head.pitch) : 1;
  const bool reads_any = lowest <= highest;
  return {.first = first,
          .members = members,
          .count = count,
          .step = step,
          .origin = reads_any ? lowest : 0,
          .source_step = step / head.step * head.source_step,
          .slots = reads_any ? (highest - lowest) / pitch + 1 : 0,
          .pitch = pitch};
}

bool ConvAxis::find_slot(const Phase& phase, Index member, Index tap, Index& slot) const {
  const Index target = phase.first + member;
  const Index shift = tap * sweep.dilation - sweep.padding;
  if (transposed && (target - shift) % sweep.stride != 0) return false;
  const Index source = transposed ? (target - shift) / sweep.stride : target * sweep.stride + shift;
  slot = (source - phase.origin) / phase.pitch;
  return true;
}

void ConvAxis::divide(Index members, bool keeps_empty, Scratch& scratch) {
  if (members == 1) {
    phase_count = keeps_empty && transposed ? sweep.stride : conv_phase_count(sweep, transposed);
    phases = scratch.take<Phase>(phase_count);
    for (Index i = 0; i < phase_count; ++i) {
      const ConvPhase plain = conv_phase(sweep, transposed, i);
      phases[i] = phase_at(i, 1, plain.count, plain.step);
    }
  } else {
    const Index rest = target_size % members;
    phase_count = rest == 0 ? 1 : 2;
    phases = scratch.take<Phase>(phase_count);
    phases[0] = phase_at(0, members, target_size / members, members);
    if (rest != 0) phases[1] = phase_at(target_size - rest, rest, 1, members);
  }

  reach = {0, 1};
  for (Index i = 0; i < phase_count; ++i) {
    const Phase& phase = phases[i];
    // Bands cut all phases at the same steps, so each must reach as far as the longest would.
    const Index steps = members == 1 ? phases[0].count : phase.count;
    const Index span = (steps - 1) * phase.source_step + (phase.slots - 1) * phase.pitch + 1;
    reach = {min(reach.first, phase.origin), max(reach.last, phase.origin + span)};
  }
}

ConvPlan::ConvPlan(const ConvArgs& args, bool transposed, Index first, Scratch& scratch,
                   bool source_lanes)
    : batch(args.batch),
      source_channels(transposed ? args.out_channels : args.in_channels),
      target_channels(transposed ? args.in_channels : args.out_channels),
      depthwise(args.groups > 1 && args.groups == source_channels &&
                args.groups == target_channels),
      groups(depthwise ? 1 : args.groups),
      group_sources(source_channels / args.groups),
      all_targets(target_channels / groups),
      first_target(first),
      group_targets(choose_targets(args)),
      padding_value_(transposed ? 0 : args.padding_value) {
  const auto axis = [&](const Sweep& sweep) {
    return ConvAxis{.sweep = sweep,
                    .transposed = transposed,
                    .source_size = transposed ? sweep.out : sweep.in,
                    .target_size = transposed ? sweep.in : sweep.out};
  };
  y = axis(args.y);
  x = axis(args.x);
  const bool serves_any_size = args.fusion.typical_width > 0;
  packs_on_each_call = serves_any_size && most_bundled() > 1;
  y.divide(1, serves_any_size, scratch);
  x.divide(source_lanes ? 1 : choose_bundle(args), serves_any_size, scratch);
  list_passes(scratch);
  cut_pieces(source_lanes || depthwise);
}

Index ConvPlan::choose_targets(const ConvArgs& args) const {
  const Index fitting =
      room_for_weights(args) / (groups * group_sources * args.y.kernel * args.x.kernel);
  return min(all_targets - first_target, max(kLanes, fitting - fitting % kLanes));
}

Index ConvPlan::most_bundled() const {
  if (depthwise || groups > 1 || group_targets < all_targets || group_targets % kLanes == 0)
    return 1;
  return min(kPanelColumns, kWidestBundle) / group_targets;
}

Index ConvPlan::choose_bundle(const ConvArgs& args) const {
  // The vector operations, stores included, that one row of the target takes.
  const auto cost = [&](Index members, Index count, Index slots) {
    return count * (slots * group_sources * y.phases[0].slots + kStoreCost) *
           ceil_div(members * group_targets, kLanes);
  };
  const Index period = x.transposed ? x.sweep.stride : 1;
  Index best = 1;
  Index best_cost = cost(1, x.target_size, ceil_div(x.sweep.kernel, period));
  const Index most = min(x.target_size, most_bundled());
  for (Index members = max(period, 2); members <= most; members += period) {
    const Index slots = x.phase_at(0, members, 1, members).slots;
    const Index bundled = cost(members, ceil_div(x.target_size, members), slots);
    const Index packed = y.sweep.kernel * slots * group_sources * kWidestBundle;
    if (bundled * 100 < best_cost * kWorthwhilePercent && packed <= room_for_weights(args)) {
      best = members;
      best_cost = bundled;
    }
  }
  return best;
}

void ConvPlan::list_passes(Scratch& scratch) {
  pass_count = y.phase_count * x.phase_count;
  passes = scratch.take<Pass>(pass_count);
  packed_size = 0;
  cycles = 0;
  for (Index i = 0; i < pass_count; ++i) {
    Pass& pass = passes[i];
    pass.y = y.phases[i / x.phase_count];
    pass.x = x.phases[i % x.phase_count];
    pass.depth = pass.y.slots * pass.x.slots * group_sources;
    pass.panels = Panels(pass.x.members * group_targets, depthwise ? kLanes : kPanelColumns);
    pass.packed_offset = packed_size;
    packed_size = packed_offset(pass, groups, 0);
    cycles += product_cycles(groups * batch * pass.y.count * pass.x.count, pass.depth,
                             pass.panels.columns);
  }
  if (has_bundles()) packed_size += kLanes;  // a lone member reads whole vectors from mid-row
}

Index ConvPlan::staged_rows(Index steps) const {
  return y.reach.size() - (total_steps_ - steps) * y.phases[0].source_step;
}

/// They may start and end in the padding.
Range ConvPlan::source_rows(const Piece& piece) const {
  const Index top = y.reach.first + piece.first_step * y.phases[0].source_step;
  return {top, top + staged_rows(piece.steps)};
}

void ConvPlan::cut_pieces(bool source_lanes) {
  const Index row_floats = max(source_channels, x.phases[0].members * target_channels);
  total_steps_ = y.phases[0].count;
  const Index image_rows = total_steps_ * x.phases[0].count;
  const Index wanted = clamp(min(kCacheFloats / row_floats, batch * image_rows / kWantedPieces),
                             kFewestRows, kMostRows);
  const Index staged_per_row = y.reach.size() * x.reach.size() * source_channels / image_rows;
  const Index row_scratch =
      kStagingMargin * staged_per_row + kPanelColumns + kOffsetFloats * pass_count;
  const Index rows = clamp(workspace_floats() / row_scratch, 1, wanted);
  piece_images = clamp(rows / image_rows, 1, batch);
  piece_images = ceil_div(batch, ceil_div(batch, piece_images));
  piece_steps = ceil_div(total_steps_, clamp((image_rows + rows / 2) / rows, 1, total_steps_));
  piece_count = ceil_div(batch, piece_images) * ceil_div(total_steps_, piece_steps);

  const auto pads = [](const ConvAxis& axis) {
    return axis.reach.first < 0 || axis.reach.last > axis.source_size;
  };
  // A whole vector of source channels could run past the end of the source.
  needs_staging_ = pads(y) || pads(x) || (source_lanes && source_channels % kLanes != 0);
  staged_row_ = (needs_staging_ ? x.reach.size() : x.source_size) * source_channels;
  staged_image_ = (needs_staging_ ? staged_rows(piece_steps) : y.source_size) * staged_row_;
  staged_size = needs_staging_ ? piece_images * staged_image_ + kLanes : 0;
}

Piece ConvPlan::piece(Index index) const {
  const Index bands = ceil_div(total_steps_, piece_steps);
  const Index first_image = index / bands * piece_images;
  const Index first_step = index % bands * piece_steps;
  return {first_image, min(piece_images, batch - first_image), first_step,
          min(piece_steps, total_steps_ - first_step)};
}

const float* ConvPlan::stage(const float* source, const Piece& piece, float* buffer) const {
  const Index source_row = x.source_size * source_channels;
  const auto [top, bottom] = source_rows(piece);
  if (!needs_staging_) return source + (piece.first_image * y.source_size + top) * source_row;

  const Index before = -x.reach.first * source_channels;
  const Index inside = min(x.reach.last, x.source_size) * source_channels;
  const Index after = staged_row_ - before - inside;
  const float padding = padding_value_;
  for (Index image = 0; image < piece.images; ++image) {
    const float* pixels = source + (piece.first_image + image) * y.source_size * source_row;
    float* staged = buffer + image * staged_image_;
    for (Index row = top; row < bottom; ++row, staged += staged_row_) {
      if (row < 0 || row >= y.source_size) {
        fill(staged, staged_row_, padding);
        continue;
      }
      fill(staged, before, padding);
      copy_run(staged + before, pixels + row * source_row, inside);
      fill(staged + before + inside, after, padding);
    }
  }
  return buffer;
}

bool ConvPlan::is_finite(const float* source, const Piece& piece) const {
  const Index source_row = x.source_size * source_channels;
  const Range rows = source_rows(piece);
  const Index first = piece.first_image * y.source_size + clamp(rows.first, 0, y.source_size);
  const Index last =
      (piece.first_image + piece.images - 1) * y.source_size + clamp(rows.last, 0, y.source_size);
  return __builtin_isfinite(padding_value_) &&
         are_finite(source + first * source_row, (last - first) * source_row);
}

void ConvPlan::multiply(const Product& product) const {
  depthwise ? multiply_by_lane(product) : RUSHLIGHT_ISA::multiply(product);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
