// Moves weights between PyTorch's layout and a plan's packed one. Outside frozen models they are
// packed anew for every call, so a write through NumPy can never leave a stale copy.
#include "backend/cpu/kernels/conv_plan.h"
#include "backend/cpu/kernels/weight_block.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

template <class Body>
void ConvPlan::for_each_weight_block(const float* weight, double cycles_per_vector,
                                     const Body& body) const {
  const Index blocks = ceil_div(group_sources, kLanes);
  const double block_cycles = cycles_for(packed_size / (groups * blocks), cycles_per_vector);
  parallel_ranges(groups * blocks, block_cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      const Index first = task % blocks * kLanes;
      const Index group = task / blocks;
      const Index taps = y.sweep.kernel * x.sweep.kernel;
      const WeightBlock block{weight + group * group_sources * all_targets * taps,
                              y.transposed,
                              taps,
                              group_sources,
                              all_targets,
                              {first, min(group_sources, first + kLanes)},
                              {first_target, first_target + group_targets},
                              group_targets};
      Scratch scratch;
      body(group, block, scratch.take<float>(block.size()));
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
      if (!y.find_slot(pass->y, 0, y_tap, y_slot)) continue;
      for (Index member = 0; member < pass->x.members; ++member) {
        for (Index x_tap = 0, x_slot = 0; x_tap < x.sweep.kernel; ++x_tap) {
          if (!x.find_slot(pass->x, member, x_tap, x_slot)) continue;
          place(*pass, y_tap * x.sweep.kernel + x_tap, y_slot * pass->x.slots + x_slot, member);
        }
      }
    }
  }
}

void ConvPlan::pack_weights(const float* weight, float* packed) const {
  const bool has_gaps =
      packed_size != groups * group_sources * y.sweep.kernel * x.sweep.kernel * group_targets;
  if (has_gaps || has_bundles()) fill(packed, packed_size, 0);
  for_each_weight_block(weight, 8, [&](Index group, const WeightBlock& block, float* buffer) {
    block.read(buffer);
    for_each_placement(group, block.sources, [=](Index from, Index to, Index count) {
      copy_run(packed + to, buffer + from, count);
    });
  });
}

void ConvPlan::unpack_weights(const float* packed, Index copies, float* weight, Write write) const {
  const Index stride = packed_size;
  for_each_weight_block(weight, 8 + 4.0 * static_cast<double>(copies),
                        [&](Index group, const WeightBlock& block, float* buffer) {
                          if (write == Write::Overwrite) {
                            fill(buffer, block.size(), 0);
                          } else {
                            block.read(buffer);
                          }
                          for_each_placement(
                              group, block.sources, [=](Index to, Index from, Index count) {
                                for_each_vector(count, [=](Index i, auto lanes) {
                                  Vec sum = 0;
                                  for (Index copy = 0; copy < copies; ++copy)
                                    sum += lanes.load(packed + copy * stride + from + i);
                                  put(lanes, buffer + to + i, sum, Write::Add);
                                });
                              });
                          block.write(buffer);
                        });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
