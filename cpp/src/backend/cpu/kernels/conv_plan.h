// A convolution, or its transpose, restated as Products over an image that is never unfolded.
//
// The source image is read and the target image is written (the weight gradient reads both). Along
// each axis the target's positions fall into phases (backend/conv_phases.h). With few target
// channels, neighbouring pixels are bundled into one Product row, as if they were more channels
// under a wider kernel, to fill the vector lanes. The bundles then make one phase.
// A pass pairs a vertical phase with a horizontal one, and has its own packed weights.
#pragma once

#include "backend/cpu/kernels/product.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

/// For i < count, the `members` targets from first + i * step on read the sources
/// origin + i * source_step + slot * pitch, for each slot.
struct Phase {
  Index first, members, count, step;
  Index origin, source_step, slots, pitch;
};

struct ConvAxis {
  /// `count` bundles of `members` targets, `step` apart.
  Phase phase_at(Index first, Index members, Index count, Index step) const;
  /// Finds the slot in which a member of a phase has `tap`, if it has one.
  bool find_slot(const Phase& phase, Index member, Index tap, Index& slot) const;
  /// Fills in the phases and the reach, for bundles of `members`. With `keeps_empty`, a target that
  /// is shorter than the stride has as many phases as any other.
  void divide(Index members, bool keeps_empty, Scratch& scratch);

  Sweep sweep;
  bool transposed;
  Index source_size, target_size;
  Phase* phases = nullptr;
  Index phase_count = 0;
  Range reach = {};  ///< the source positions that are read, padding included
};

struct Pass {
  /// The rows of this pass in a band of the target that starts at the phases' `first_step`.
  Index steps_in(Index first_step, Index steps) const {
    return clamp(y.count - first_step, 0, steps);
  }

  Phase y, x;
  Index depth;    ///< rows of packed weights: y slots, by x slots, by a group's source channels
  Panels panels;  ///< of its columns: members, by a group's target channels
  Index packed_offset;
};

/// Some whole images, or a band of one, that fit the cache. Bands are counted in vertical steps.
struct Piece {
  Index first_image, images, first_step, steps;
};

class ConvPlan {
 public:
  /// Plans for as many of each group's target channels, from `first` on, as the workspace
  /// limit allows: without one, for all. The plan lives as long as `scratch`. With `source_lanes`
  /// the vectors will run along the source's channels, so nothing is bundled.
  ConvPlan(const ConvArgs& args, bool transposed, Index first, Scratch& scratch,
           bool source_lanes = false);

  Piece piece(Index index) const;

  /// The piece's part of the source, with its padding around it. It is copied to `buffer`, of
  /// staged_size floats, unless no padding is needed.
  const float* stage(const float* source, const Piece& piece, float* buffer) const;
  /// Whether all that the piece reads of the source is finite.
  bool is_finite(const float* source, const Piece& piece) const;
  bool has_bundles() const { return x.phases[0].members > 1; }

  // Offsets in the staged source: of a Product row, of a slot from there, and of a group.
  Index staged_offset(const Pass& pass, Index image, Index step, Index column) const {
    return image * staged_image_ + step * pass.y.source_step * staged_row_ +
           column * pass.x.source_step * source_channels;
  }
  Index slot_offset(const Pass& pass, Index y_slot, Index x_slot) const {
    return (pass.y.origin + y_slot * pass.y.pitch - y.reach.first) * staged_row_ +
           (pass.x.origin + x_slot * pass.x.pitch - x.reach.first) * source_channels;
  }
  /// Where a panel's operands start within a source pixel and a target pixel.
  Index source_channel(Index group, Index column) const {
    return depthwise ? column : group * group_sources;
  }
  Index target_channel(Index group, Index column) const {
    return group * all_targets + first_target + column;
  }

  Index target_offset(const Pass& pass, Index image, Index step, Index column) const {
    const Index row = image * y.target_size + pass.y.first + step * pass.y.step;
    return (row * x.target_size + pass.x.first + column * pass.x.step) * target_channels;
  }
  Index packed_offset(const Pass& pass, Index group, Index panel) const {
    return pass.packed_offset +
           (group * pass.panels.count + panel) * pass.depth * pass.panels.width;
  }

  void pack_weights(const float* weight, float* packed) const;
  /// The transpose of pack_weights(), summed over `copies` packed arrays.
  void unpack_weights(const float* packed, Index copies, float* weight, Write write) const;
  void multiply(const Product& product) const;

  ConvAxis y, x;
  Index batch, source_channels, target_channels;
  /// A depthwise convolution counts as one group with one source channel, multiplied by lane.
  bool depthwise;
  Index groups, group_sources;
  Index all_targets, first_target, group_targets;  ///< of one group: all, and those planned for
  /// For a weight that serves images of any size, but whose bundles would follow their width.
  bool packs_on_each_call;
  Pass* passes;
  Index pass_count, packed_size;
  Index piece_count, piece_images, piece_steps;
  Index staged_size;
  double cycles;

 private:
  Index choose_targets(const ConvArgs& args) const;
  Index most_bundled() const;
  Index choose_bundle(const ConvArgs& args) const;
  void list_passes(Scratch& scratch);
  void cut_pieces(bool source_lanes);
  Index staged_rows(Index steps) const;
  Range source_rows(const Piece& piece) const;
  template <class Body>
  void for_each_weight_block(const float* weight, double cycles_per_vector, const Body& body) const;
  template <class Body>
  void for_each_placement(Index group, Range sources, const Body& body) const;

  float padding_value_;
  bool needs_staging_;
  Index total_steps_, staged_row_, staged_image_;
};

/// Calls body(plan, scratch) with plans that together cover all target channels.
template <class Body>
void for_each_plan(const ConvArgs& args, bool transposed, const Body& body) {
  for (Index first = 0, all = 1; first < all;) {
    Scratch scratch;
    const ConvPlan plan(args, transposed, first, scratch);
    body(plan, scratch);
    first += plan.group_targets;
    all = plan.all_targets;
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
