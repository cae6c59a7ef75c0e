// The constants of an optimizer's step on one parameter, in what C++ and OpenCL C have in common.
// A backend defines Coefficient, and then includes this text.
#pragma once

enum { kStates = 3 };  // NOLINT(performance-enum-size)

struct Step {
  Coefficient direction, decay, kept;  ///< the gradient's sign, and the weight decay in both forms
  Coefficient rate, unbias, epsilon;
  Coefficient momentum, momentum_intake, smoothing, smoothing_intake;
  int decays, nesterov;
  int has_state[kStates];
#ifdef __cplusplus
  bool operator==(const Step&) const = default;
#endif
};

#ifdef __cplusplus
inline Step step_for(const UpdateArgs& args, const UpdateSlot& slot) {
  const auto rounded = [](double value) { return static_cast<Coefficient>(value); };
  const auto has_state = [&](int index) { return slot.state[index].handle != nullptr ? 1 : 0; };
  const bool is_adam = args.rule == UpdateRule::Adam;
  // Adam's averages start at zero, so they are this share of what they stand for.
  const auto bias = [&](double kept) { return is_adam ? 1 - __builtin_pow(kept, slot.step) : 1; };
  const double sgd_intake = slot.step == 1 ? 1 : 1 - args.dampening;
  return {
      .direction = rounded(args.maximize ? -1 : 1),
      .decay = rounded(args.weight_decay),
      .kept = rounded(args.decoupled_decay ? 1 - args.rate * args.weight_decay : 1),
      .rate = rounded(args.rate / bias(args.momentum)),
      .unbias = rounded(1 / __builtin_sqrt(bias(args.smoothing))),
      .epsilon = rounded(args.epsilon),
      .momentum = rounded(args.momentum),
      .momentum_intake = rounded(is_adam ? 1 - args.momentum : sgd_intake),
      .smoothing = rounded(args.smoothing),
      .smoothing_intake = rounded(1 - args.smoothing),
      .decays = args.weight_decay != 0 && !args.decoupled_decay ? 1 : 0,
      .nesterov = args.nesterov ? 1 : 0,
      .has_state = {has_state(0), has_state(1), has_state(2)},
  };
}
#endif
