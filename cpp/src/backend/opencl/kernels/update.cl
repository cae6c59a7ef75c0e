// An optimizer's step on one parameter. The states are those that optim/fused.cpp names.

enum { kSgd, kAdam, kRmsProp, kAdadelta };

// Updates a running sum, and returns it.
INLINE Vec blend(global float* state, float kept, Vec addend) {
  return VEC(state) = kept * VEC(state) + addend;
}

// Keeps a NaN in x.
INLINE Vec at_least(Vec x, Vec low) { return x < low ? low : x; }

kernel void update(int count, struct Update u, BUFFER(float, parameters),
                   BUFFER(const float, gradients), BUFFER(float, first), BUFFER(float, second),
                   BUFFER(float, third)) {
  const int i = get_global_id(0) * LANES;
  if (i >= count) return;
  first_at += i, second_at += i, third_at += i;
  const Vec parameter = VEC(parameters + parameters_at + i);
  Vec g = VEC(gradients + gradients_at + i) * u.direction;
  if (u.decay != 0) g += u.decay * parameter;

  Vec change = g;
  if (RULE == kSgd && first) {
    const Vec velocity = blend(first + first_at, u.momentum, u.momentum_intake * g);
    change = u.nesterov ? u.momentum * velocity + g : velocity;
  } else if (RULE == kAdam) {
    const Vec mean = blend(first + first_at, u.momentum, u.momentum_intake * g);
    Vec square = blend(second + second_at, u.smoothing, u.smoothing_intake * (g * g));
    if (third) square = VEC(third + third_at) = at_least(square, VEC(third + third_at));
    change = mean / (sqrt(square) * u.unbias + u.epsilon);
  } else if (RULE == kRmsProp) {
    const Vec mean = third ? blend(third + third_at, u.smoothing, u.smoothing_intake * g) : (Vec)0;
    const Vec square = blend(first + first_at, u.smoothing, u.smoothing_intake * (g * g));
    change = g / (sqrt(at_least(square - mean * mean, 0)) + u.epsilon);
    if (second) change = blend(second + second_at, u.momentum, change);
  } else if (RULE == kAdadelta) {
    const Vec square = blend(first + first_at, u.smoothing, u.smoothing_intake * (g * g));
    change = g * sqrt((VEC(second + second_at) + u.epsilon) / (square + u.epsilon));
    blend(second + second_at, u.smoothing, u.smoothing_intake * (change * change));
  }
  VEC(parameters + parameters_at + i) = parameter * u.kept - u.rate * change;
}
