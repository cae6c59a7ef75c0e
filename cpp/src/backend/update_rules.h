// The optimizers' rules for one element, or one vector of them, in what C++ and OpenCL C have in
// common. A backend defines Real, multiply_add(), sqrt() and at_least(), and includes update_step.h
// before this text.
//
// Each rule takes the gradient g, renews the states that optim/fused.cpp names, and returns what
// to subtract from the parameter. A state that the step lacks is zero.
#pragma once

#ifdef __cplusplus
using enum UpdateRule;
#else
typedef enum { RUSHLIGHT_UPDATE_RULES } UpdateRule;
#endif

static inline Real with_momentum(struct Step s, Real velocity, Real sample) {
  return multiply_add(s.momentum, velocity, s.momentum_intake * sample);
}

static inline Real smoothed(struct Step s, Real average, Real sample) {
  return multiply_add(s.smoothing, average, s.smoothing_intake * sample);
}

static inline Real sgd(struct Step s, Real g, Real* velocity) {
  if (s.has_state[0] == 0) return s.rate * g;
  *velocity = with_momentum(s, *velocity, g);
  if (s.nesterov == 0) return s.rate * *velocity;
  return s.rate * multiply_add(s.momentum, *velocity, g);
}

static inline Real adam(struct Step s, Real g, Real* mean, Real* square, Real* largest_square) {
  *mean = with_momentum(s, *mean, g);
  *square = smoothed(s, *square, g * g);
  *largest_square = s.has_state[2] != 0 ? at_least(*square, *largest_square) : *square;
  return s.rate * *mean / multiply_add(sqrt(*largest_square), s.unbias, s.epsilon);
}

static inline Real rms_prop(struct Step s, Real g, Real* square, Real* velocity, Real* mean) {
  if (s.has_state[2] != 0) *mean = smoothed(s, *mean, g);
  *square = smoothed(s, *square, g * g);
  const Real change = g / (sqrt(at_least(*square - *mean * *mean, 0)) + s.epsilon);
  *velocity = s.has_state[1] != 0 ? multiply_add(s.momentum, *velocity, change) : change;
  return s.rate * *velocity;
}

static inline Real adadelta(struct Step s, Real g, Real* square, Real* squared_change) {
  *square = smoothed(s, *square, g * g);
  const Real change = g * sqrt((*squared_change + s.epsilon) / (*square + s.epsilon));
  *squared_change = smoothed(s, *squared_change, change * change);
  return s.rate * change;
}

/// The parameter's next value.
static inline Real updated(UpdateRule rule, struct Step s, Real parameter, Real gradient,
                           Real* state) {
  Real g = gradient * s.direction;
  if (s.decays != 0) g = multiply_add(s.decay, parameter, g);
  const Real change = rule == Sgd       ? sgd(s, g, state)
                      : rule == Adam    ? adam(s, g, state, state + 1, state + 2)
                      : rule == RmsProp ? rms_prop(s, g, state, state + 1, state + 2)
                                        : adadelta(s, g, state, state + 1);
  return parameter * s.kept - change;
}
