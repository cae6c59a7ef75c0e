// The optimizers' rules, each as one pass over all parameters of a group.
#include "backend/cpu/kernels/functions.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

Vec constant(double value) { return static_cast<float>(value); }

/// Part of one parameter.
class Run {
 public:
  Run(const UpdateArgs& args, const UpdateSlot& slot, Range range)
      : args_(args), slot_(slot), range_(range) {}

  float* state(int index) const {
    return slot_.state[index].handle != nullptr ? data(slot_.state[index]) + range_.first : nullptr;
  }
  double step() const { return slot_.step; }

  /// Subtracts change(i, gradient, lanes) from the parameter, having applied the weight decay.
  template <class Change>
  [[gnu::always_inline]] void descend(const Change& change) const {
    float* parameters = data(slot_.parameter) + range_.first;
    const float* gradients = data(slot_.gradient) + range_.first;
    const bool coupled = args_.weight_decay != 0 && !args_.decoupled_decay;
    const Vec direction = args_.maximize ? -1 : 1;
    const Vec decay = constant(args_.weight_decay);
    const Vec kept = constant(args_.decoupled_decay ? 1 - args_.rate * args_.weight_decay : 1);
    for_each_vector(range_.size(), [&](Index i, auto lanes) {
      const Vec parameter = lanes.load(parameters + i);
      Vec gradient = lanes.load(gradients + i) * direction;
      if (coupled) gradient = multiply_add(decay, parameter, gradient);
      lanes.store(parameters + i, parameter * kept - change(i, gradient, lanes));
    });
  }

 private:
  const UpdateArgs& args_;
  const UpdateSlot& slot_;
  Range range_;
};

[[gnu::flatten]] void sgd(const UpdateArgs& args, const Run& run) {
  float* velocities = run.state(0);
  const bool nesterov = args.nesterov;
  const Vec rate = constant(args.rate);
  const Vec momentum = constant(args.momentum);
  const Vec intake = constant(run.step() == 1 ? 1 : 1 - args.dampening);
  run.descend([=](Index i, Vec gradient, auto lanes) {
    if (velocities == nullptr) return rate * gradient;
    const Vec velocity = multiply_add(momentum, lanes.load(velocities + i), intake * gradient);
    lanes.store(velocities + i, velocity);
    return rate * (nesterov ? multiply_add(momentum, velocity, gradient) : velocity);
  });
}

/// A running average, which keeps `smoothing` of itself at every step.
class Average {
 public:
  Average(float* values, double smoothing)
      : values_(values), kept_(constant(smoothing)), intake_(constant(1 - smoothing)) {}

  Vec add(Index i, Vec sample, auto lanes) const {
    const Vec average = multiply_add(kept_, lanes.load(values_ + i), intake_ * sample);
    lanes.store(values_ + i, average);
    return average;
  }

 private:
  float* values_;
  Vec kept_, intake_;
};

[[gnu::flatten]] void adam(const UpdateArgs& args, const Run& run) {
  const Average means(run.state(0), args.momentum);
  const Average squares(run.state(1), args.smoothing);
  float* largest_squares = run.state(2);
  const Vec rate = constant(args.rate / (1 - __builtin_pow(args.momentum, run.step())));
  const Vec unbias = constant(1 / __builtin_sqrt(1 - __builtin_pow(args.smoothing, run.step())));
  const Vec epsilon = constant(args.epsilon);
  run.descend([=](Index i, Vec gradient, auto lanes) {
    const Vec mean = means.add(i, gradient, lanes);
    Vec square = squares.add(i, gradient * gradient, lanes);
    if (largest_squares != nullptr) {
      square = at_least(square, lanes.load(largest_squares + i));
      lanes.store(largest_squares + i, square);
    }
    return rate * mean / multiply_add(sqrt(square), unbias, epsilon);
  });
}

[[gnu::flatten]] void rms_prop(const UpdateArgs& args, const Run& run) {
  const Average squares(run.state(0), args.smoothing);
  float* velocities = run.state(1);
  const bool centred = run.state(2) != nullptr;
  const Average means(run.state(2), args.smoothing);
  const Vec rate = constant(args.rate);
  const Vec momentum = constant(args.momentum);
  const Vec epsilon = constant(args.epsilon);
  run.descend([=](Index i, Vec gradient, auto lanes) {
    const Vec mean = centred ? means.add(i, gradient, lanes) : Vec(0);
    const Vec variance = at_least(squares.add(i, gradient * gradient, lanes) - mean * mean, 0);
    Vec change = gradient / (sqrt(variance) + epsilon);
    if (velocities != nullptr) {
      change = multiply_add(momentum, lanes.load(velocities + i), change);
      lanes.store(velocities + i, change);
    }
    return rate * change;
  });
}

[[gnu::flatten]] void adadelta(const UpdateArgs& args, const Run& run) {
  const Average squares(run.state(0), args.smoothing);
  const float* past_changes = run.state(1);
  const Average changes(run.state(1), args.smoothing);
  const Vec rate = constant(args.rate);
  const Vec epsilon = constant(args.epsilon);
  run.descend([=](Index i, Vec gradient, auto lanes) {
    const Vec square = squares.add(i, gradient * gradient, lanes);
    const Vec change =
        gradient * sqrt((lanes.load(past_changes + i) + epsilon) / (square + epsilon));
    changes.add(i, change * change, lanes);
    return rate * change;
  });
}

}  // namespace

void update(const UpdateArgs& args) {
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
      const Run run(args, slot, own);
      switch (args.rule) {
        case UpdateRule::Sgd: sgd(args, run); break;
        case UpdateRule::Adam: adam(args, run); break;
        case UpdateRule::RmsProp: rms_prop(args, run); break;
        case UpdateRule::Adadelta: adadelta(args, run); break;
      }
    }
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
