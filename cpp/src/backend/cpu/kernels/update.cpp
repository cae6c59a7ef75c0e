// An optimizer's step, as one pass over all parameters of a group.
#include "backend/cpu/kernels/functions.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

using Coefficient = float;
#include "backend/update_step.h"
// The rules need the step's declaration.
#include "backend/update_rules.h"

/// Compiled for each set of states that a rule may have, so that the loop need not ask.
template <UpdateRule Rule, bool... HasState>
[[gnu::flatten]] void update_run(const UpdateArgs& args, const UpdateSlot& slot, Range run) {
  constexpr bool kHasState[kStates]{HasState...};
  Step step = step_for(args, slot);
  for (int s = 0; s < kStates; ++s) step.has_state[s] = kHasState[s] ? 1 : 0;
  float* parameters = data(slot.parameter);
  const float* gradients = data(slot.gradient);
  float* const states[kStates]{data(slot.state[0]), data(slot.state[1]), data(slot.state[2])};
  for_each_vector(run.size(), [&](Index offset, auto lanes) {
    const Index i = run.first + offset;
    Vec state[kStates];
    for (int s = 0; s < kStates; ++s) state[s] = kHasState[s] ? lanes.load(states[s] + i) : Vec(0);
    const Vec next =
        updated(Rule, step, lanes.load(parameters + i), lanes.load(gradients + i), state);
    for (int s = 0; s < kStates; ++s) {
      if (kHasState[s]) lanes.store(states[s] + i, state[s]);
    }
    lanes.store(parameters + i, next);
  });
}

using RunFunction = void (*)(const UpdateArgs&, const UpdateSlot&, Range);

RunFunction function_for(UpdateRule rule, const UpdateSlot& slot) {
  const auto has = [&](int state) { return slot.state[state].handle != nullptr; };
  switch (rule) {
    case Sgd: return has(0) ? update_run<Sgd, true> : update_run<Sgd, false>;
    case Adam: return has(2) ? update_run<Adam, true, true, true> : update_run<Adam, true, true>;
    case RmsProp:
      if (has(1))
        return has(2) ? update_run<RmsProp, true, true, true> : update_run<RmsProp, true, true>;
      return has(2) ? update_run<RmsProp, true, false, true> : update_run<RmsProp, true>;
    case Adadelta: break;
  }
  return update_run<Adadelta, true, true>;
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
      if (own.size() > 0) function_for(args.rule, slot)(args, slot, own);
    }
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
