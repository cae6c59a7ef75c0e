// One step of a recurrent cell for one unit, or one vector of them, in what C++ and OpenCL C have
// in common. A backend includes formula_functions.h and defines logistic(), its fastest sigmoid,
// before this text.
#pragma once

// Each field has a meaning going forward, and one going backward.
struct Unit {
  Real gates[4];  // the input's share, then the gate; the gate, then the gradient of its argument
  Real sums[4];   // the state's share of each gate; unused
  Real h, c;      // the state; its gradient, less what reaches h through the hidden weight
  Real previous;  // unused; h before the step
  Real kept;      // what else a cell needs going backward
};

static inline void tanh_forward(struct Unit* u) {
  u->h = u->gates[0] = tanh(u->gates[0] + u->sums[0]);
}
static inline void tanh_backward(struct Unit* u) {
  u->gates[0] = u->h * (1 - u->gates[0] * u->gates[0]);
}

static inline void relu_forward(struct Unit* u) {
  u->h = u->gates[0] = at_least(u->gates[0] + u->sums[0], 0);
}
static inline void relu_backward(struct Unit* u) { u->gates[0] = pick(u->gates[0] <= 0, 0, u->h); }

static inline void projection_forward(struct Unit* u) { u->h = u->sums[0]; }
static inline void projection_backward(struct Unit* u) { u->gates[0] = u->h; }

/// Keeps the earlier c.
static inline void lstm_forward(struct Unit* u) {
  const Real input = u->gates[0] = logistic(u->gates[0] + u->sums[0]);
  const Real forget = u->gates[1] = logistic(u->gates[1] + u->sums[1]);
  const Real candidate = u->gates[2] = tanh(u->gates[2] + u->sums[2]);
  const Real output = u->gates[3] = logistic(u->gates[3] + u->sums[3]);
  u->kept = u->c;
  u->c = forget * u->c + input * candidate;
  u->h = output * tanh(u->c);
}

/// Leaves h in `kept`, for the gradient of a projection.
static inline void lstm_backward(struct Unit* u) {
  const Real input = u->gates[0], forget = u->gates[1], candidate = u->gates[2];
  const Real output = u->gates[3], squashed = tanh(forget * u->kept + input * candidate);
  const Real of_c = u->c + u->h * output * (1 - squashed * squashed);
  u->gates[0] = of_c * candidate * input * (1 - input);
  u->gates[1] = of_c * u->kept * forget * (1 - forget);
  u->gates[2] = of_c * input * (1 - candidate * candidate);
  u->gates[3] = u->h * squashed * output * (1 - output);
  u->c = of_c * forget;
  u->kept = output * squashed;
}

/// Keeps the state's share of the candidate.
static inline void gru_forward(struct Unit* u) {
  const Real reset = u->gates[0] = logistic(u->gates[0] + u->sums[0]);
  const Real update = u->gates[1] = logistic(u->gates[1] + u->sums[1]);
  const Real candidate = u->gates[2] = tanh(u->gates[2] + reset * u->sums[2]);
  u->kept = u->sums[2];
  u->h = candidate + update * (u->h - candidate);
}

/// Leaves the gradient of that share in `kept`.
static inline void gru_backward(struct Unit* u) {
  const Real reset = u->gates[0], update = u->gates[1], candidate = u->gates[2];
  u->gates[2] = u->h * (1 - update) * (1 - candidate * candidate);
  u->gates[1] = u->h * (u->previous - candidate) * update * (1 - update);
  u->gates[0] = u->gates[2] * u->kept * reset * (1 - reset);
  u->kept = u->gates[2] * reset;
  u->h = u->h * update;
}
