#include "rushlight/optim/lr_scheduler.h"

#include <cmath>
#include <numbers>

#include "rushlight/error.h"

namespace rushlight::optim {
namespace {

Index positive(std::string_view schedule, std::string_view name, Index value) {
  if (value < 1)
    fail(ErrorKind::Value, schedule, ": ", name, " must be at least 1, but got ", value);
  return value;
}

/// Falls from 1 to 0 as `progress` goes from 0 to 1.
double cosine_fall(double progress) { return (1 + std::cos(std::numbers::pi * progress)) / 2; }

}  // namespace

LRScheduler::LRScheduler(Optimizer& optimizer, Record settings, Index resumed_epoch)
    : state(std::move(settings)), optimizer_(optimizer) {
  std::vector<double> base_rates;
  for (const auto& group : optimizer.param_groups()) {
    if (resumed_epoch == -1 && group->find("initial_lr") == nullptr)
      group->set("initial_lr", group->number("lr"));
    base_rates.push_back(group->number("initial_lr"));
  }
  state.set("base_lrs", std::move(base_rates));
  state.set("last_epoch", resumed_epoch);
  state.set("_step_count", Index{0});
}

void LRScheduler::step() {
  state.set("last_epoch", last_epoch() + 1);
  state.set("_step_count", static_cast<Index>(state.number("_step_count")) + 1);
  std::vector<double> rates;
  for (const auto& group : optimizer_.param_groups()) {
    if (group->find("initial_lr") == nullptr)
      group->set("initial_lr", group->number("lr"));  // a new group
    adjust(*group);
    rates.push_back(group->number("lr"));
  }
  state.set("_last_lr", std::move(rates));
}

CosineAnnealingLR::CosineAnnealingLR(Optimizer& optimizer, Index t_max, double eta_min,
                                     Index resumed_epoch)
    : LRScheduler(optimizer,
                  {{"T_max", positive("CosineAnnealingLR", "T_max", t_max)}, {"eta_min", eta_min}},
                  resumed_epoch) {
  step();
}

// Scales the present rate, so that other schedules and changes by hand carry through.
void CosineAnnealingLR::adjust(Record& group) const {
  if (state.number("_step_count") == 1) return;
  const double length = state.number("T_max");
  const double lowest = state.number("eta_min");
  const auto epoch = static_cast<double>(last_epoch());
  const bool leaving_bottom = std::fmod(epoch - 1 - length, 2 * length) == 0;
  const double rate = group.number("lr");
  group.set("lr", leaving_bottom
                      ? rate + (group.number("initial_lr") - lowest) * cosine_fall(epoch / length)
                      : lowest + (rate - lowest) * cosine_fall(epoch / length) /
                                     cosine_fall((epoch - 1) / length));
}

}  // namespace rushlight::optim
