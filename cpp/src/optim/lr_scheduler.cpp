#include "rushlight/optim/lr_scheduler.h"

#include <cmath>
#include <numbers>

#include "ops/checks.h"

namespace rushlight::optim {
namespace {

/// Gives the groups their rates and momenta, and returns the schedule's own settings.
Record prepare_cycle(Optimizer& optimizer, const OneCycleOptions& options, bool resumed) {
  const auto steps =
      static_cast<double>(positive("OneCycleLR", "total_steps", options.total_steps));
  if (!(options.pct_start >= 0 && options.pct_start <= 1) ||
      (options.anneal_strategy != "cos" && options.anneal_strategy != "linear")) {
    fail(ErrorKind::Value,
         "OneCycleLR: pct_start must lie in [0, 1] and anneal_strategy be 'cos' or 'linear', but "
         "got ",
         options.pct_start, " and '", options.anneal_strategy, "'");
  }
  const bool has_betas = optimizer.defaults.find("betas") != nullptr;
  if (options.cycle_momentum && !has_betas && optimizer.defaults.find("momentum") == nullptr) {
    fail(ErrorKind::Value, "OneCycleLR: this optimizer has no momentum; pass cycle_momentum=False");
  }
  const auto& groups = optimizer.param_groups();
  for (const auto* values : {&options.max_lr, &options.base_momentum, &options.max_momentum}) {
    if (values->size() != 1 && values->size() != groups.size()) {
      fail(ErrorKind::Value, "OneCycleLR: got ", values->size(), " values for ", groups.size(),
           " parameter groups");
    }
  }
  for (std::size_t i = 0; i < groups.size() && !resumed; ++i) {
    const auto own = [&](const std::vector<double>& values) { return values[i % values.size()]; };
    groups[i]->set("initial_lr", own(options.max_lr) / options.div_factor);
    groups[i]->set("max_lr", own(options.max_lr));
    groups[i]->set("min_lr", own(options.max_lr) / options.div_factor / options.final_div_factor);
    if (options.cycle_momentum) groups[i]->set("max_momentum", own(options.max_momentum));
    if (options.cycle_momentum) groups[i]->set("base_momentum", own(options.base_momentum));
  }

  std::vector<double> phase_ends{options.pct_start * steps - 1, steps - 1};
  if (options.three_phase) phase_ends.insert(phase_ends.begin() + 1, 2 * phase_ends[0]);
  Record settings{{"total_steps", options.total_steps},
                  {"_schedule_phases", phase_ends},
                  {"_anneal_func_type", options.anneal_strategy},
                  {"cycle_momentum", options.cycle_momentum}};
  if (options.cycle_momentum) settings.set("use_beta1", has_betas);
  return settings;
}

}  // namespace

double cosine_fall(double position, double length) {
  return (1 + std::cos(std::numbers::pi * position / length)) / 2;
}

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

void LRScheduler::load_state_dict(const Record& saved) {
  Record merged = state;
  for (const auto& [name, field] : saved.entries()) merged.set(name, field);
  // Each of these fails on an entry of another kind.
  for (const auto& [name, field] : state.entries()) {
    if (std::holds_alternative<Index>(field) || std::holds_alternative<double>(field))
      merged.number(name);
    if (std::holds_alternative<std::vector<double>>(field)) merged.numbers(name);
  }
  state = std::move(merged);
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

StepLR::StepLR(Optimizer& optimizer, Index step_size, double gamma, Index resumed_epoch)
    : LRScheduler(optimizer,
                  {{"step_size", positive("StepLR", "step_size", step_size)}, {"gamma", gamma}},
                  resumed_epoch) {
  step();
}

void StepLR::adjust(Record& group) const {
  if (last_epoch() > 0 &&
      std::fmod(static_cast<double>(last_epoch()), state.number("step_size")) == 0) {
    group.set("lr", group.number("lr") * state.number("gamma"));
  }
}

OneCycleLR::OneCycleLR(Optimizer& optimizer, const OneCycleOptions& options, Index resumed_epoch)
    : LRScheduler(optimizer, prepare_cycle(optimizer, options, resumed_epoch != -1),
                  resumed_epoch) {
  step();
}

void OneCycleLR::adjust(Record& group) const {
  const auto now = static_cast<double>(last_epoch());
  if (now > state.number("total_steps")) {
    fail(ErrorKind::Value, "OneCycleLR: this is step ", now, ", but total_steps is ",
         state.number("total_steps"));
  }
  const std::vector<double> ends = state.numbers("_schedule_phases");
  if (ends.size() != 2 && ends.size() != 3)
    fail(ErrorKind::Value, "OneCycleLR: needs two or three phases, but has ", ends.size());
  std::size_t phase = 0;
  while (phase + 1 < ends.size() && now > ends[phase]) ++phase;
  const double start = phase > 0 ? ends.at(phase - 1) : 0;
  const double progress = ends.at(phase) != start ? (now - start) / (ends[phase] - start) : 1;
  const auto* strategy = std::get_if<std::string>(state.find("_anneal_func_type"));
  const double remaining =
      strategy != nullptr && *strategy == "linear" ? 1 - progress : cosine_fall(progress);

  // A phase runs from one of these options to the next.
  const auto between = [&](std::vector<const char*> stops) {
    if (ends.size() == 2) stops.erase(stops.begin() + 2);
    return std::lerp(group.number(stops.at(phase + 1)), group.number(stops[phase]), remaining);
  };
  // One step past the end, the line of a linear schedule has crossed zero.
  group.set("lr", std::max(between({"initial_lr", "max_lr", "initial_lr", "min_lr"}), 0.0));
  if (!state.flag("cycle_momentum")) return;
  const double momentum =
      between({"max_momentum", "base_momentum", "max_momentum", "max_momentum"});
  if (state.flag("use_beta1")) {
    group.set("betas", std::vector{momentum, group.numbers("betas").at(1)});
  } else {
    group.set("momentum", momentum);
  }
}

}  // namespace rushlight::optim
