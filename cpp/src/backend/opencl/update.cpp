#include <span>

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

using Coefficient = float;
#include "backend/update_step.h"

}  // namespace

void update(const UpdateArgs& args) {
  for (const UpdateSlot& slot : std::span(args.slots, args.slot_count)) {
    refuse_float64(args.dtype, slot.parameter);
    OpenClDevice& device = device_of(slot.parameter);
    const auto& [first, second, third] = slot.state;
    const Index lanes =
        lanes_for(device.hardware, {slot.count, slot.parameter.offset, slot.gradient.offset,
                                    first.offset, second.offset, third.offset});
    device.launch(
        Source("update.cl").define("RULE", static_cast<Index>(args.rule)).define("LANES", lanes),
        "update", device.items(slot.count / lanes), slot.count, step_for(args, slot),
        slot.parameter, slot.gradient, first, second, third);
  }
}

}  // namespace rushlight::opencl
