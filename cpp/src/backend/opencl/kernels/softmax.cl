// A team takes one row: the middle axis of [outer, length, inner].

TEAM_FUNCTION(float, team_max, fmax(a, b))

INLINE int start_of(int row, int length, struct Divisor inner) {
  const int column = take_digit(&row, inner);
  return row * length * inner.value + column;
}

#define FOR_EACH(i) \
  for (int i = MEMBER * inner.value; i < length * inner.value; i += TEAM * inner.value)

kernel void softmax(int rows, int length, struct Divisor inner, int logarithm,
                    BUFFER(const float, x), BUFFER(float, y)) {
  local float shared[TEAM];
  if (TEAM == 1 && TEAM_NUMBER >= rows) return;
  const int start = start_of(TEAM_NUMBER, length, inner);
  x += x_at + start, y += y_at + start;
  float top = -INFINITY;
  FOR_EACH (i) top = fmax(top, x[i]);
  top = team_max(top, shared);
  float own = 0, lost = 0;
  FOR_EACH (i) ACCUMULATE(float, own, lost, exp(x[i] - top))
  const float sum = team_sum(own, shared);
  const float log_sum = log(sum);
  // Subtracting the two apart keeps the small one when the scores are huge.
  FOR_EACH (i) y[i] = logarithm ? (x[i] - top) - log_sum : exp(x[i] - top) / sum;
}

kernel void softmax_gradient(int rows, int length, struct Divisor inner, int logarithm, int adds,
                             BUFFER(float, dx), BUFFER(const float, y), BUFFER(const float, dy)) {
  local float shared[TEAM];
  if (TEAM == 1 && TEAM_NUMBER >= rows) return;
  const int start = start_of(TEAM_NUMBER, length, inner);
  dx += dx_at + start, y += y_at + start, dy += dy_at + start;
  float own = 0, lost = 0;
  FOR_EACH (i) ACCUMULATE(float, own, lost, logarithm ? dy[i] : dy[i] * y[i])
  const float sum = team_sum(own, shared);
  FOR_EACH (i)
    dx[i] = (adds ? dx[i] : 0) + (logarithm ? dy[i] - exp(y[i]) * sum : y[i] * (dy[i] - sum));
}
