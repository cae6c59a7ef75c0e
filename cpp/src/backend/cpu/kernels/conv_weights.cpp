// Moves weights between PyTorch's layout and a plan's packed one. Outside frozen models they are
// packed anew for every call, so a write through NumPy can never leave a stale copy.
//
// A block of source channels goes through a buffer laid out [source, tap, target]: the step between
// the weight and the buffer is a transposition, and the one to the packed form moves whole rows.
#include "backend/cpu/kernels/conv_plan.h"
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// The weights of some source channels of one group.
struct WeightBlock {
  /// Calls body(weight_tile, buffer_tile, rows, columns) on tiles that cover the block.
  template <class Body>
  void for_each_tile(const float* weight, const float* buffer, const Body& body) const {
    const Index taps = plan.y.sweep.kernel * plan.x.sweep.kernel;
    const Index targets = plan.group_targets;
    weight += group * plan.group_sources * plan.all_targets * taps;
    if (!plan.y.transposed) {  // the weight is [target, source, tap]
      const float* first = weight + (plan.first_target * plan.group_sources + sources.first) * taps;
      body(float_tile(first, 1, plan.group_sources * taps), float_tile(buffer, targets, 1),
           sources.size() * taps, targets);
      return;
    }
    for (Index i = 0; i < sources.size(); ++i) {  // the weight is [source, target, tap]
      const float* first =
          weight + ((sources.first + i) * plan.all_targets + plan.first_target) * taps;
      body(float_tile(first, 1, taps), float_tile(buffer + i * taps * targets, targets, 1), taps,
           targets);
    }
  }

  void read(const float* weight, float* buffer) const {
    for_each_tile(weight, buffer, [](const Tile& from, const Tile& to, Index rows, Index columns) {
      copy_tile(to, from, rows, columns);
    });
  }

  Index size() const {
    return sources.size() * plan.y.sweep.kernel * plan.x.sweep.kernel * plan.group_targets;
  }

  const ConvPlan& plan;
  Index group;
  Range sources;
};

Tile transposed(const Tile& tile) {
  return {tile.data, tile.dtype, tile.column_stride, tile.row_stride};
}

/// Finds the slot in which a member of a phase has `tap`, if it has one.
bool find_slot(const ConvAxis& axis, const Phase& phase, Index member, Index tap, Index& slot) {
  Index source = 0;
  if (!axis.reads(phase.first + member, tap, source)) return false;
  slot = (source - phase.origin) / phase.pitch;
  return true;
}

}  // namespace

template <class Body>
void ConvPlan::for_each_weight_block(double cycles_per_vector, const Body& body) const {
  const Index blocks = ceil_div(group_sources, kLanes);
  const double block_cycles = cycles_for(packed_size / (groups * blocks), cycles_per_vector);
  parallel_ranges(groups * blocks, block_cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      const Index first = task % blocks * kLanes;
      const WeightBlock block{*this, task / blocks, {first, min(group_sources, first + kLanes)}};
      Scratch scratch;
      body(block, scratch.take<float>(block.size()));
    }
  });
}

/// Calls body(buffer_offset, packed_offset, count) for each run that the two have in common.
template <class Body>
void ConvPlan::for_each_placement(Index group, Range sources, const Body& body) const {
  const Index taps = y.sweep.kernel * x.sweep.kernel;
  const auto place = [&](const Pass& pass, Index tap, Index slot, Index member) {
    const Index width = pass.panels.width;
    for (Index panel = 0; panel < pass.panels.count; ++panel) {  // a bundle has just one
      const Index count = min(width, group_targets - panel * width);
      const Index packed = packed_offset(pass, group, panel) + member * group_targets;
      for (Index source = sources.first; source < sources.last; ++source) {
        body(((source - sources.first) * taps + tap) * group_targets + panel * width,
             packed + (slot * group_sources + source) * width, count);
      }
    }
  };
  for (const Pass* pass = passes; pass < passes + pass_count; ++pass) {
    for (Index y_tap = 0, y_slot = 0; y_tap < y.sweep.kernel; ++y_tap) {
      if (!find_slot(y, pass->y, 0, y_tap, y_slot)) continue;
      for (Index member = 0; member < pass->x.members; ++member) {
        for (Index x_tap = 0, x_slot = 0; x_tap < x.sweep.kernel; ++x_tap) {
          if (!find_slot(x, pass->x, member, x_tap, x_slot)) continue;
          place(*pass, y_tap * x.sweep.kernel + x_tap, y_slot * pass->x.slots + x_slot, member);
        }
      }
    }
  }
}

void ConvPlan::pack_weights(const float* weight, float* packed) const {
  const bool has_gaps = packed_size != groups * WeightBlock{*this, 0, {0, group_sources}}.size();
  if (has_gaps || x.phases[0].members > 1) fill(packed, packed_size, 0);
  for_each_weight_block(8, [&](const WeightBlock& block, float* buffer) {
    block.read(weight, buffer);
    for_each_placement(block.group, block.sources, [=](Index from, Index to, Index count) {
      copy_run(packed + to, buffer + from, count);
    });
  });
}

void ConvPlan::unpack_weights(const float* packed, Index copies, float* weight, Write write) const {
  const Index stride = packed_size;
  for_each_weight_block(
      8 + 4.0 * static_cast<double>(copies), [&](const WeightBlock& block, float* buffer) {
        if (write == Write::Overwrite) {
          fill(buffer, block.size(), 0);
        } else {
          block.read(weight, buffer);
        }
        for_each_placement(block.group, block.sources, [=](Index to, Index from, Index count) {
          for_each_vector(count, [=](Index i, auto lanes) {
            Vec sum = 0;
            for (Index copy = 0; copy < copies; ++copy)
              sum += lanes.load(packed + copy * stride + from + i);
            put(lanes, buffer + to + i, sum, Write::Add);
          });
        });
        block.for_each_tile(weight, buffer,
                            [](const Tile& to, const Tile& from, Index rows, Index columns) {
                              copy_tile(transposed(to), transposed(from), columns, rows);
                            });
      });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
