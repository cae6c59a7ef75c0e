#include <span>

#include "backend/cpu/kernels/common.h"
#include "backend/cpu/plain/functions.h"

namespace rushlight::cpu::plain {
namespace {

using Coefficient = double;
#include "backend/update_step.h"
// The rules need the step's declaration.
#include "backend/update_rules.h"

}  // namespace

void update(const UpdateArgs& args) {
  for (const UpdateSlot& slot : std::span(args.slots, args.slot_count)) {
    const Step step = step_for(args, slot);
    auto* parameters = data<double>(slot.parameter);
    const auto* gradients = data<double>(slot.gradient);
    parallel_ranges(slot.count, 15, [&](Range range) {
      for (Index i = range.first; i < range.last; ++i) {
        double state[kStates];
        for (int s = 0; s < kStates; ++s)
          state[s] = step.has_state[s] != 0 ? data<double>(slot.state[s])[i] : 0;
        parameters[i] = updated(args.rule, step, parameters[i], gradients[i], state);
        for (int s = 0; s < kStates; ++s) {
          if (step.has_state[s] != 0) data<double>(slot.state[s])[i] = state[s];
        }
      }
    });
  }
}

}  // namespace rushlight::cpu::plain
