// Teams combine the partial sums of norm.cl.
#include "norm_parts.cl"

// Finds a team's slab, and the first and the number of its group's channels.
#define FIND_GROUP                                                       \
  local float shared[TEAM];                                              \
  const int slab = TEAM_NUMBER / norm.groups;                            \
  if (TEAM == 1 && slab >= norm.slabs) return;                           \
  const int first = TEAM_NUMBER % norm.groups * norm.group_size.value;   \
  const int members = min(norm.group_size.value, norm.channels - first); \
  const float count = members * norm.rows

kernel void measure_groups(struct Norm norm, BUFFER(const float, means),
                           BUFFER(const float, squares), BUFFER(float, mean),
                           BUFFER(float, variance)) {
  FIND_GROUP;
  const int start = slab * norm.parts.value * norm.channels + first;
  means += means_at + start, squares += squares_at + start;
#define FOR_EACH_PART(term)                                         \
  for (int i = MEMBER; i < norm.parts.value * members; i += TEAM) { \
    const int at = i / members * norm.channels + i % members;       \
    const float rows = rows_in(norm, i / members);                  \
    term;                                                           \
  }
  float excess = 0, lost = 0;
  FOR_EACH_PART(ACCUMULATE(float, excess, lost, rows*(means[at] - means[0])))
  const float centre = means[0] + team_sum(excess, shared) / count;
  float square = lost = 0;
  FOR_EACH_PART(ACCUMULATE(float, square, lost,
                           squares[at] + rows * (means[at] - centre) * (means[at] - centre)))
  square = team_sum(square, shared);
  if (MEMBER != 0) return;
  if (mean) mean[mean_at + TEAM_NUMBER] = centre;
  variance[variance_at + TEAM_NUMBER] = square / count + (mean ? 0 : centre * centre);
}

// From [slabs, parts, channels] to [slabs, channels].
kernel void sum_channels(struct Norm norm, BUFFER(const float, part_sums),
                         BUFFER(const float, part_moments), BUFFER(float, sums),
                         BUFFER(float, moments)) {
  local float shared[TEAM];
  const int slab = TEAM_NUMBER / norm.channels;
  if (TEAM == 1 && slab >= norm.slabs) return;
  float sum = 0, sum_lost = 0;
  float moment = 0, moment_lost = 0;
  for (int part = MEMBER; part < norm.parts.value; part += TEAM) {
    const int at = (slab * norm.parts.value + part) * norm.channels + TEAM_NUMBER % norm.channels;
    ACCUMULATE(float, sum, sum_lost, part_sums[part_sums_at + at])
    ACCUMULATE(float, moment, moment_lost, part_moments[part_moments_at + at])
  }
  sum = team_sum(sum, shared);
  moment = team_sum(moment, shared);
  if (MEMBER != 0) return;
  sums[sums_at + TEAM_NUMBER] = sum;
  moments[moments_at + TEAM_NUMBER] = moment;
}

// What the statistics' own dependence on x takes from its gradient, for each group.
kernel void correct_groups(struct Norm norm, BUFFER(const float, scale), BUFFER(const float, sums),
                           BUFFER(const float, moments), BUFFER(float, group_averages),
                           BUFFER(float, group_moments)) {
  FIND_GROUP;
  float sum = 0, sum_lost = 0;
  float moment = 0, moment_lost = 0;
  for (int channel = first + MEMBER; channel < first + members; channel += TEAM) {
    const float gain = scale ? scale[scale_at + channel] : 1;
    ACCUMULATE(float, sum, sum_lost, gain* sums[sums_at + slab * norm.channels + channel])
    ACCUMULATE(float, moment, moment_lost,
               gain* moments[moments_at + slab * norm.channels + channel])
  }
  sum = team_sum(sum, shared);
  moment = team_sum(moment, shared);
  if (MEMBER != 0) return;
  group_averages[group_averages_at + TEAM_NUMBER] = sum / count;
  group_moments[group_moments_at + TEAM_NUMBER] = moment / count;
}
