// The passes of a norm that go over the whole image. Their partial sums are [slabs, parts,
// channels].
#include "norm_parts.cl"

typedef struct {
  int slab, channel;
  int first, last, step;  // the offsets of its vectors
} Strip;

// False for a work-item beyond the work.
INLINE bool find_strip(struct Norm norm, Strip* strip) {
  int slab = get_global_id(0);
  const int channel = take_digit(&slab, norm.vectors) * LANES;
  const int part = take_digit(&slab, norm.parts);
  const int first = slab * norm.rows * norm.channels + part * norm.part_step * norm.row_stride +
                    channel * norm.channel_stride;
  const int step = norm.row_step * norm.row_stride;
  *strip = (Strip){slab, channel, first, first + rows_in(norm, part) * step, step};
  return slab < norm.slabs;
}

#define FOR_EACH(i) for (int i = strip.first; i < strip.last; i += strip.step)
// A sum over a strip goes in runs, each short enough to stay accurate.
#define RUN (16L * strip.step)
#define FOR_EACH_RUN(run) for (long run = strip.first; run < strip.last; run += RUN)
#define FOR_EACH_IN(run, i) \
  for (int i = run, end = min(run + RUN, (long)strip.last); i < end; i += strip.step)
#define OWN_SUM(sums) VEC(sums + sums##_at + get_global_id(0) * LANES)

// Each lane's entry in [slabs, groups].
INLINE Vec of_groups(struct Norm norm, Strip strip, global const float* values) {
  values += strip.slab * norm.groups;
  if (norm.group_size.value == 1) return load_lanes(values + strip.channel);
  float lanes[LANES];
  for (int lane = 0; lane < LANES; ++lane) {
    int group = strip.channel + lane;
    take_digit(&group, norm.group_size);
    lanes[lane] = values[group];
  }
  return load_lanes(lanes);
}

// z = (x - mean) * inverse * scale + shift. Centring first keeps large means exact.
typedef struct {
  Vec mean, inverse, scale, shift;
} Affine;

#define STATISTICS                                                                      \
  BUFFER(const float, mean), BUFFER(const float, variance), BUFFER(const float, scale), \
      BUFFER(const float, shift)
#define OWN_AFFINE                                                          \
  {mean ? of_groups(norm, strip, mean + mean_at) : (Vec)0,                  \
   1 / sqrt(of_groups(norm, strip, variance + variance_at) + norm.epsilon), \
   scale ? load_lanes(scale + scale_at + strip.channel) : (Vec)1,           \
   shift ? load_lanes(shift + shift_at + strip.channel) : (Vec)0}
#define NORMAL(i) ((VEC(x + x_at + i) - affine.mean) * affine.inverse)
#define AFFINE(normal) fma(normal, affine.scale, affine.shift)
// Scales a value by the activation's slope at z.
#define SLOPED(value, z) ((z) > 0 ? (value) : (value) * norm.slope)

// Each part's mean, and its sum of squares about that.
kernel void measure_parts(struct Norm norm, BUFFER(const float, x), BUFFER(float, means),
                          BUFFER(float, squares)) {
  Strip strip;
  if (!find_strip(norm, &strip)) return;
  x += x_at;
  const Vec origin = VEC(x + strip.first);  // so that a constant has its exact mean
  Vec sum = 0;
  FOR_EACH (i) sum += VEC(x + i) - origin;
  const Vec mean = origin + sum / (float)((strip.last - strip.first) / strip.step);
  Vec square = 0;
  FOR_EACH_RUN (run) {
    Vec own = 0;
    FOR_EACH_IN (run, i) own += (VEC(x + i) - mean) * (VEC(x + i) - mean);
    square += own;
  }
  OWN_SUM(means) = mean;
  OWN_SUM(squares) = square;
}

kernel void normalise(struct Norm norm, STATISTICS, BUFFER(const float, x), BUFFER(float, y)) {
  Strip strip;
  if (!find_strip(norm, &strip)) return;
  const Affine affine = OWN_AFFINE;
  FOR_EACH (i) {
    const Vec z = AFFINE(NORMAL(i));
    VEC(y + y_at + i) = SLOPED(z, z);
  }
}

// Each part's share in the gradients of the shift and the scale.
kernel void sum_parts(struct Norm norm, STATISTICS, BUFFER(const float, x), BUFFER(const float, dy),
                      BUFFER(float, sums), BUFFER(float, moments)) {
  Strip strip;
  if (!find_strip(norm, &strip)) return;
  const Affine affine = OWN_AFFINE;
  Vec sum = 0;
  Vec moment = 0;
  FOR_EACH_RUN (run) {
    Vec own_sum = 0;
    Vec own_moment = 0;
    FOR_EACH_IN (run, i) {
      const Vec normal = NORMAL(i);
      const Vec g = SLOPED(VEC(dy + dy_at + i), AFFINE(normal));
      own_sum += g;
      own_moment += g * normal;
    }
    sum += own_sum;
    moment += own_moment;
  }
  OWN_SUM(sums) = sum;
  OWN_SUM(moments) = moment;
}

// The two corrections are absent if the statistics were given.
kernel void input_gradient(struct Norm norm, STATISTICS, BUFFER(const float, x),
                           BUFFER(const float, dy), BUFFER(const float, averages),
                           BUFFER(const float, moments), int adds, BUFFER(float, dx)) {
  Strip strip;
  if (!find_strip(norm, &strip)) return;
  const Affine affine = OWN_AFFINE;
  const Vec average = averages ? of_groups(norm, strip, averages + averages_at) : (Vec)0;
  const Vec moment = moments ? of_groups(norm, strip, moments + moments_at) : (Vec)0;
  dx += dx_at;
  FOR_EACH (i) {
    const Vec normal = NORMAL(i);
    const Vec g = SLOPED(VEC(dy + dy_at + i), AFFINE(normal));
    const Vec result = (g * affine.scale - average - normal * moment) * affine.inverse;
    VEC(dx + i) = adds ? VEC(dx + i) + result : result;
  }
}
