// Learning-rate schedules, with the meaning of their namesakes in torch.optim.lr_scheduler.
#pragma once

#include "rushlight/optim/optimizer.h"

namespace rushlight::optim {

/// Half a cosine: falls from 1 to 0 as `position` goes from 0 to `length`.
double cosine_fall(double position, double length = 1);

/// Sets the "lr" of each group of an optimizer, which must outlive it.
class LRScheduler : public Stateful {
 public:
  /// Goes on from the `state` of another, and leaves the optimizer as it is.
  LRScheduler(Optimizer& optimizer, Record resumed)
      : state(std::move(resumed)), optimizer_(optimizer) {}

  /// Moves on by one epoch, or one batch: whichever the schedule's length counts.
  void step();
  Optimizer& optimizer() const { return optimizer_; }
  Index last_epoch() const { return static_cast<Index>(state.number("last_epoch")); }
  std::vector<double> get_last_lr() const { return state.numbers("_last_lr"); }

  /// Takes over the entries of another's `state`, once it has checked them.
  void load_state_dict(const Record& saved);
  Value saved_state() override { return value_of(state); }
  void restore_state(const Value& saved) override { load_state_dict(record_of(saved)); }
  std::string kind() const override { return "LRScheduler"; }

  /// The settings and the progress: all that is needed to resume.
  Record state;

 protected:
  /// A `resumed_epoch` of -1 starts afresh. A subclass's constructor ends by calling step().
  LRScheduler(Optimizer& optimizer, Record settings, Index resumed_epoch);
  /// Sets the options of one group for last_epoch().
  virtual void adjust(Record& group) const = 0;

 private:
  Optimizer& optimizer_;
};

/// From the initial rate down to `eta_min` along half a cosine, in `t_max` steps.
class CosineAnnealingLR : public LRScheduler {
 public:
  using LRScheduler::LRScheduler;
  CosineAnnealingLR(Optimizer& optimizer, Index t_max, double eta_min = 0,
                    Index resumed_epoch = -1);
  std::string kind() const final { return "CosineAnnealingLR"; }

 private:
  void adjust(Record& group) const final;
};

/// Multiplies the rate by `gamma` every `step_size` steps.
class StepLR : public LRScheduler {
 public:
  using LRScheduler::LRScheduler;
  StepLR(Optimizer& optimizer, Index step_size, double gamma = 0.1, Index resumed_epoch = -1);
  std::string kind() const final { return "StepLR"; }

 private:
  void adjust(Record& group) const final;
};

/// Each list has one value for all groups, or one for each.
struct OneCycleOptions {
  std::vector<double> max_lr;
  Index total_steps;
  double pct_start = 0.3;
  std::string anneal_strategy = "cos";  ///< or "linear"
  bool cycle_momentum = true;
  std::vector<double> base_momentum = {0.85}, max_momentum = {0.95};
  double div_factor = 25, final_div_factor = 1e4;
  bool three_phase = false;
};

/// Up from a low rate to `max_lr`, then far down. The momentum does the opposite.
class OneCycleLR : public LRScheduler {
 public:
  using LRScheduler::LRScheduler;
  OneCycleLR(Optimizer& optimizer, const OneCycleOptions& options, Index resumed_epoch = -1);
  std::string kind() const final { return "OneCycleLR"; }

 private:
  void adjust(Record& group) const final;
};

}  // namespace rushlight::optim
