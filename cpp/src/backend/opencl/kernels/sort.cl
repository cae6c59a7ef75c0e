// One pass of a stable merge sort of positions. Each finds its new rank by searching the sorted
// runs that are merged with its own.

// Integers that are in the order of the values.
INLINE long key_of(T value) {
#if REAL
  const int bits = as_int(value);
  return isnan(value) ? INT_MAX : bits < 0 ? -(bits & INT_MAX) : bits;
#else
  return value;
#endif
}

// Without `before`, the positions are in their own order. Only the first `count` of a row are kept.
kernel void merge(int rows, int length, int count, int run, int merged, int descending,
                  BUFFER(const T, values), BUFFER(const long, before), BUFFER(long, after)) {
  const int row = (int)get_global_id(0) / length;
  const int own = (int)get_global_id(0) % length;
  if (row >= rows) return;
  values += values_at + row * length, before_at += row * length;
#define POSITION(rank) (before ? before[before_at + (rank)] : (rank))
#define KEY(rank) (key_of(values[POSITION(rank)]) ^ -(long)descending)

  const long key = KEY(own);
  const int first = own - own % merged;
  int rank = first + own % run;
  for (int start = first; start < min(length, first + merged); start += run) {
    if (start == own - own % run) continue;
    int low = start;
    for (int high = min(length, start + run); low < high;) {
      const int middle = low + (high - low) / 2;
      const long other = KEY(middle);
      if (other < key || (other == key && start < own)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    rank += low - start;
  }
  if (rank < count) after[after_at + row * count + rank] = POSITION(own);
}
