#include <span>

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

using Coefficient = float;
#include "backend/update_step.h"

/// As many as update.cl has, whose arguments fill what every device takes.
constexpr std::size_t kSlotsPerLaunch = 10;

/// What the parameters of one launch have in common.
struct Kind {
  Kind(const UpdateArgs& args, const UpdateSlot& slot) : step(step_for(args, slot)) {
    const Hardware& hardware = device_of(slot.parameter).hardware;
    const auto& [first, second, third] = slot.state;
    if (hardware.is_gpu) return;  // where single floats are as fast, and fit every parameter
    lanes = lanes_for(hardware, {slot.count, slot.parameter.offset, slot.gradient.offset,
                                 first.offset, second.offset, third.offset});
  }
  friend bool operator==(const Kind&, const Kind&) = default;

  Step step;
  Index lanes = 1;
};

void launch(UpdateRule rule, const Kind& kind, std::span<const UpdateSlot> slots) {
  OpenClDevice& device = device_of(slots.front().parameter);
  Arguments arguments;
  arguments.add(kind.step);
  Grid grid = device.items(0);
  for (std::size_t i = 0; i < kSlotsPerLaunch; ++i) {
    const UpdateSlot slot = i < slots.size() ? slots[i] : UpdateSlot{};
    const auto& [first, second, third] = slot.state;
    OpenClDevice::add_to(arguments, grid.groups * grid.group_size, slot.count, slot.parameter,
                         slot.gradient, first, second, third);
    grid.groups += device.items(slot.count / kind.lanes).groups;
  }
  const Source source =
      Source("update.cl").define("RULE", static_cast<Index>(rule)).define("LANES", kind.lanes);
  device.launch(source, "update", grid, arguments);
}

}  // namespace

void update(const UpdateArgs& args) {
  for (std::span slots(args.slots, args.slot_count); !slots.empty();) {
    refuse_float64(args.dtype, slots.front().parameter);
    const Kind kind(args, slots.front());
    Index room = device_of(slots.front().parameter).most_elements() - slots.front().count;
    std::size_t count = 1;
    for (; count < std::min(slots.size(), kSlotsPerLaunch); ++count) {
      room -= slots[count].count;
      if (room < 0 || Kind(args, slots[count]) != kind) break;
    }
    launch(args.rule, kind, slots.first(count));
    slots = slots.subspan(count);
  }
}

}  // namespace rushlight::opencl
