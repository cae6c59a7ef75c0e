#include <cmath>
#include <span>

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

Update constants_for(const UpdateArgs& args, double step) {
  const auto real = [](double value) { return static_cast<float>(value); };
  const bool is_adam = args.rule == UpdateRule::Adam;
  const double sgd_intake = step == 1 ? 1 : 1 - args.dampening;
  return {
      .direction = args.maximize ? -1.0F : 1.0F,
      .decay = real(args.decoupled_decay ? 0 : args.weight_decay),
      .kept = real(args.decoupled_decay ? 1 - args.rate * args.weight_decay : 1),
      .rate = real(is_adam ? args.rate / (1 - std::pow(args.momentum, step)) : args.rate),
      .unbias = real(is_adam ? 1 / std::sqrt(1 - std::pow(args.smoothing, step)) : 1),
      .epsilon = real(args.epsilon),
      .momentum = real(args.momentum),
      .momentum_intake = real(is_adam ? 1 - args.momentum : sgd_intake),
      .smoothing = real(args.smoothing),
      .smoothing_intake = real(1 - args.smoothing),
      .nesterov = args.nesterov ? 1 : 0,
  };
}

}  // namespace

void update(const UpdateArgs& args) {
  for (const UpdateSlot& slot : std::span(args.slots, args.slot_count)) {
    OpenClDevice& device = device_of(slot.parameter);
    const auto& [first, second, third] = slot.state;
    const Index lanes =
        lanes_for(device.hardware, {slot.count, slot.parameter.offset, slot.gradient.offset,
                                    first.offset, second.offset, third.offset});
    device.launch(
        Source("update.cl").define("RULE", static_cast<Index>(args.rule)).define("LANES", lanes),
        "update", device.items(slot.count / lanes), slot.count, constants_for(args, slot.step),
        slot.parameter, slot.gradient, first, second, third);
  }
}

}  // namespace rushlight::opencl
