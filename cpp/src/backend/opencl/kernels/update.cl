// An optimizer's step on several parameters, since a launch takes longer than a small one's work.
typedef Vec Real;
typedef float Coefficient;

#define multiply_add(a, b, c) ((a) * (b) + (c))

// Keeps a NaN in x.
INLINE Vec at_least(Vec x, Vec low) { return x < low ? low : x; }

#include "update_step.h"
// The rules need the step's declaration.
#include "update_rules.h"

#define EACH_SLOT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
// The work-items from `start` on take this parameter.
#define SLOT(n)                                                                          \
  , int start##n, int count##n, BUFFER(float, parameter##n), BUFFER(float, gradient##n), \
      BUFFER(float, first##n), BUFFER(float, second##n), BUFFER(float, third##n)
#define OWN(buffer) (buffer ? buffer + buffer##_at + i : buffer)
#define FIND(n)                                                            \
  if (item >= start##n && item - start##n < count##n / LANES) {            \
    const int i = (item - start##n) * LANES;                               \
    parameter = OWN(parameter##n), gradient = OWN(gradient##n);            \
    first = OWN(first##n), second = OWN(second##n), third = OWN(third##n); \
  }

kernel void update(struct Step s EACH_SLOT(SLOT)) {
  const int item = get_global_id(0);
  global float *parameter = 0, *gradient, *first, *second, *third;
  EACH_SLOT(FIND)
  if (!parameter) return;
  Vec state[kStates] = {first ? VEC(first) : (Vec)0, second ? VEC(second) : (Vec)0,
                        third ? VEC(third) : (Vec)0};
  VEC(parameter) = updated(RULE, s, VEC(parameter), VEC(gradient), state);
  if (first) VEC(first) = state[0];
  if (second) VEC(second) = state[1];
  if (third) VEC(third) = state[2];
}
