// An optimizer's step, as one pass over all parameters of a group.
#include "backend/cpu/kernels/functions.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

using Coefficient = float;
#include "backend/update_step.h"
// The rules need the step's declaration.
#include "backend/update_rules.h"

template <UpdateRule Rule>
[[gnu::flatten]] void update_run(const UpdateArgs& args, const UpdateSlot& slot, Range run) {
  const Step step = step_for(args, slot);
  float* parameters = data(slot.parameter);
  const float* gradients = data(slot.gradient);
  float* const states[kStates]{data(slot.state[0]), data(slot.state[1]), data(slot.state[2])};
  constexpr int kUsed = Rule == Sgd ? 1 : kStates;
  for_each_vector(run.size(), [&](Index offset, auto lanes) {
    const Index i = run.first + offset;
    Vec state[kStates];
    for (int s = 0; s < kUsed; ++s)
      state[s] = step.has_state[s] != 0 ? lanes.load(states[s] + i) : Vec(0);
    lanes.store(parameters + i,
                updated(Rule, step, lanes.load(parameters + i), lanes.load(gradients + i), state));
    for (int s = 0; s < kUsed; ++s) {
      if (step.has_state[s] != 0) lanes.store(states[s] + i, state[s]);
    }
  });
}

}  // namespace

void update(const UpdateArgs& args) {
  if (args.dtype == DType::Float64) return plain::update(args);
  constexpr Index kChunk = 1024;
  Index total = 0;
  for (Index i = 0; i < args.slot_count; ++i) total += args.slots[i].count;
  const Index pieces = clamp(total / (4 * kChunk), 1, 8 * available_threads());

  // A piece takes the same share of every parameter, so a thread meets the rows that it also had in
  // the layer's products. Rounding differs from slot to slot, which spreads the small ones out.
  parallel_for(pieces, cycles_for(total, 20), [&](Index piece) {
    for (Index i = 0; i < args.slot_count; ++i) {
      const UpdateSlot& slot = args.slots[i];
      const auto start_of = [&](Index part) {
        return min(slot.count,
                   (ceil_div(slot.count, kChunk) * part + i % pieces) / pieces * kChunk);
      };
      const Range own{start_of(piece), start_of(piece + 1)};
      if (own.size() == 0) continue;
      switch (args.rule) {
        case Sgd: update_run<Sgd>(args, slot, own); break;
        case Adam: update_run<Adam>(args, slot, own); break;
        case RmsProp: update_run<RmsProp>(args, slot, own); break;
        case Adadelta: update_run<Adadelta>(args, slot, own); break;
      }
    }
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
