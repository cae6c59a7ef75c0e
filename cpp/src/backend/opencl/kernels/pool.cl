// Pooling and its transpose, on [batch, height, width, channels]. A work-item gathers one vector of
// the result, through the links of geometry.h. A table holds where each position's links start, and
// then each link's offset and the bits of its value.

kernel void pool(int count, struct Divisor vectors, struct Divisor width, struct Divisor height,
                 int source_image, int adds, BUFFER(const int, ys), BUFFER(const int, xs),
                 BUFFER(const float, source), BUFFER(float, target), BUFFER(float, winners)) {
  int image = get_global_id(0);
  if (image >= count) return;
  const int own = image * LANES;
  const int channel = take_digit(&image, vectors) * LANES;
  const int column = take_digit(&image, width);
  const int row = take_digit(&image, height);
  ys += ys_at, xs += xs_at;

  Vec result = METHOD == kMax ? -INFINITY : 0;
  Vec lost = 0;
  Vec winner = METHOD == kMax ? as_float(ys[ys[row] + 1]) + as_float(xs[xs[column] + 1]) : 0;
  for (int y = ys[row]; y < ys[row + 1]; y += 2) {
    for (int x = xs[column]; x < xs[column + 1]; x += 2) {
      const int from = image * source_image + ys[y] + xs[x] + channel;
      const Vec value = VEC(source + source_at + from);
      const Vec tap = as_float(ys[y + 1]) + as_float(xs[x + 1]);
      if (METHOD == kMax) {
        winner = value > result || value != value ? tap : winner;
        result = value > result || value != value ? value : result;
      } else if (METHOD == kToWinners) {
        ACCUMULATE(Vec, result, lost, VEC(winners + winners_at + from) == tap ? value : (Vec)0)
      } else {
        ACCUMULATE(Vec, result, lost, value * (as_float(ys[y + 1]) * as_float(xs[x + 1])))
      }
    }
  }
  target += target_at + own;
  VEC(target) = adds ? VEC(target) + result : result;
  if (METHOD == kMax && winners) VEC(winners + winners_at + own) = winner;
}
