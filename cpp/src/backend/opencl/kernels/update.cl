// An optimizer's step on one parameter.
typedef Vec Real;
typedef float Coefficient;

#define multiply_add(a, b, c) ((a) * (b) + (c))

// Keeps a NaN in x.
INLINE Vec at_least(Vec x, Vec low) { return x < low ? low : x; }

#include "update_step.h"
// The rules need the step's declaration.
#include "update_rules.h"

kernel void update(int count, struct Step s, BUFFER(float, parameters),
                   BUFFER(const float, gradients), BUFFER(float, first), BUFFER(float, second),
                   BUFFER(float, third)) {
  const int i = get_global_id(0) * LANES;
  if (i >= count) return;
  Vec state[kStates] = {first ? VEC(first + first_at + i) : (Vec)0,
                        second ? VEC(second + second_at + i) : (Vec)0,
                        third ? VEC(third + third_at + i) : (Vec)0};
  parameters += parameters_at + i;
  VEC(parameters) = updated(RULE, s, VEC(parameters), VEC(gradients + gradients_at + i), state);
  if (first) VEC(first + first_at + i) = state[0];
  if (second) VEC(second + second_at + i) = state[1];
  if (third) VEC(third + third_at + i) = state[2];
}
