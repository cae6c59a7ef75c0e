#include "backend/cpu/sort.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/scratch.h"
#include "core/thread_pool.h"

namespace rushlight::cpu {
namespace {

/// Integers that are in the order of the values.
Index key_of(Index value) { return value; }

Index key_of(float value) {
  if (std::isnan(value)) return std::numeric_limits<std::int32_t>::max();
  const auto bits = std::bit_cast<std::int32_t>(value);
  return bits < 0 ? -(bits & std::numeric_limits<std::int32_t>::max()) : bits;
}

struct Entry {
  Index key, position;
  bool operator<(const Entry& other) const { return key < other.key || (key == other.key && position < other.position); }
};

/// Keeps up to twice `count` candidates, and halves them when full. Most values then need only be
/// compared with the worst that was kept.
template <class T>
void sort_row(const T* values, Index length, Index count, Index flip, Entry* kept, Index capacity, Index* out) {
  Index size = 0;
  Index worst = 0;
  bool pruned = false;
  for (Index i = 0; i < length; ++i) {
    const Index key = key_of(values[i]) ^ flip;
    if (pruned && key >= worst) continue;
    kept[size++] = {key, i};
    if (size < capacity || size == count) continue;
    std::nth_element(kept, kept + count - 1, kept + size);
    worst = kept[count - 1].key;
    size = count;
    pruned = true;
  }
  std::sort(kept, kept + size);
  for (Index i = 0; i < count; ++i) out[i] = kept[i].position;
}

template <class T>
void sort_rows(const SortArgs& args) {
  const T* in = static_cast<const T*>(args.in.handle) + args.in.offset;
  Index* out = static_cast<Index*>(args.out.handle) + args.out.offset;
  const Index capacity = std::min(args.length, 2 * args.count);
  const Index pieces = std::min<Index>(args.rows, 64);
  const auto sort_piece = [&](Index piece) {
    Scratch scratch;
    auto* kept = scratch.take<Entry>(capacity);
    for (Index row = args.rows * piece / pieces; row < args.rows * (piece + 1) / pieces; ++row) {
      sort_row(in + row * args.length, args.length, args.count, args.descending ? -1 : 0, kept, capacity, out + row * args.count);
    }
  };
  run_job(job_of(sort_piece, pieces, static_cast<double>(args.rows * (4 * args.length + 100 * args.count))));
}

}  // namespace

void sort(const SortArgs& args) { args.dtype == DType::Int64 ? sort_rows<Index>(args) : sort_rows<float>(args); }

}  // namespace rushlight::cpu
