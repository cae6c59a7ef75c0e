// A bad index is reported, and never followed.
#include "elements.cl"

#define NOWHERE LONG_MAX  // the offset of a bad index

// x may be the result, which is then only checked.
kernel void offsets(struct Walk walk, int size, int stride, int wraps, int adds, int writes,
                    BUFFER(long, out), BUFFER(const long, x), CHECKED) {
  if (get_global_id(0) >= walk.count) return;
  const int4 at = offsets_of(walk, get_global_id(0));
  const long index = x[x_at + at.s1];
  const bool is_bad = index >= size || index < (wraps ? -size : 0);
  if (is_bad) report(fault, check, index, size);
  if (!writes) return;
  out += out_at + at.s0;
  const long earlier = adds ? *out : 0;
  *out = is_bad || earlier == NOWHERE ? NOWHERE
                                      : earlier + (index < 0 ? index + size : index) * stride;
}

INLINE bool is_valid(long offset, int bound, CHECKED) {
  if (bound == 0) return offset != NOWHERE;
  if (offset >= 0 && offset < bound) return true;
  report(fault, check, offset, bound);
  return false;
}

kernel void gather(struct Walk walk, int unit, int bound, BUFFER(uchar, values),
                   BUFFER(const uchar, x), BUFFER(const long, y), CHECKED) {
  if (get_global_id(0) >= walk.count) return;
  const int4 at = offsets_of(walk, get_global_id(0));
  const long offset = y[y_at + at.s2];
  const long bits = is_valid(offset, bound, fault, check)
                        ? load_bits(x, walk.dtypes[1], x_at + at.s1 + offset * unit)
                        : 0;
  store_bits(values, walk.dtypes[0], values_at + at.s0, bits);
}

// A scatter's axes are of two kinds. Values that differ only along a slice's axes never meet. The
// others are sorted by their target, so that one work-item writes all that meet, in their order.

kernel void find_targets(struct Walk keyed, int unit, int bound, BUFFER(long, targets),
                         BUFFER(const long, y), CHECKED) {
  const int key = get_global_id(0);
  if (key >= keyed.count) return;
  const int4 at = offsets_of(keyed, key);
  const long offset = y[y_at + at.s2];
  targets[targets_at + key] =
      is_valid(offset, bound, fault, check) ? at.s1 + offset * unit : NOWHERE;
}

kernel void scatter(struct Walk keyed, struct Walk slice, int adds, BUFFER(const uchar, values),
                    BUFFER(uchar, x), BUFFER(const long, targets), BUFFER(const long, order)) {
  targets += targets_at, order += order_at;
  int rank = (int)get_global_id(0) / slice.count;
  if (rank >= keyed.count) return;
  const long target = targets[order[rank]];
  if (target == NOWHERE || (rank > 0 && targets[order[rank - 1]] == target)) return;

  const int dtype = keyed.dtypes[1];
  const int4 along = offsets_of(slice, (int)get_global_id(0) % slice.count);
  const int place = x_at + along.s1 + target;
  long bits = adds ? load_bits(x, dtype, place) : 0;
  float sum = as_float((int)bits), lost = 0;
  for (; rank < keyed.count && targets[order[rank]] == target; ++rank) {
    const long value =
        load_bits(values, dtype, values_at + along.s0 + offsets_of(keyed, order[rank]).s0);
    if (adds && dtype == kFloat32) {
      ACCUMULATE(float, sum, lost, as_float((int)value))
      bits = as_int(sum);
    } else {
      bits = adds ? bits + value : value;
    }
  }
  store_bits(x, dtype, place, bits);
}
