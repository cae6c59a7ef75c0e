#include "backend/cpu/sort.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>

#include "core/scratch.h"
#include "core/thread_pool.h"

namespace rushlight::cpu {
namespace {

/// Integers that are in the order of the values.
Index key_of(Index value) { return value; }

template <std::floating_point T>
auto key_of(T value) {
  using Key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  constexpr Key kMagnitude = std::numeric_limits<Key>::max();
  const auto bits = std::bit_cast<Key>(value);
  const Key sign = bits >> (8 * sizeof(Key) - 1);  // signs are random, so a branch would be a guess
  return std::isnan(value) ? kMagnitude : ((bits & kMagnitude) ^ sign) - sign;
}

struct Entry {
  Index key, position;
  bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

/// Up to this many are chosen by insertion, and more by partitioning.
constexpr Index kFew = 32;

/// Most values lose to the worst that is kept so far, which a whole block can show at once.
template <class T>
void choose_few(const T* values, Index length, Index count, int flip, Entry* kept) {
  constexpr Index kBlock = 16;
  Index size = 0;
  for (Index start = 0; start < length; start += kBlock) {
    if (size == count && start + kBlock <= length) {
      const auto worst = static_cast<decltype(key_of(*values))>(kept[count - 1].key);
      int contenders = 0;
#pragma GCC unroll 1
      for (Index i = 0; i < kBlock; ++i)
        contenders += (key_of(values[start + i]) ^ flip) < worst ? 1 : 0;
      if (contenders == 0) continue;
    }
    for (Index i = start; i < std::min(length, start + kBlock); ++i) {
      const Index key = key_of(values[i]) ^ flip;
      if (size == count && key >= kept[count - 1].key) continue;
      Index place = size < count ? size++ : count - 1;
      for (; place > 0 && key < kept[place - 1].key; --place) kept[place] = kept[place - 1];
      kept[place] = {key, i};
    }
  }
}

template <class T>
void choose_many(const T* values, Index length, Index count, int flip, Entry* kept) {
  for (Index i = 0; i < length; ++i) kept[i] = {key_of(values[i]) ^ flip, i};
  std::nth_element(kept, kept + count, kept + length);
  std::sort(kept, kept + count);
}

template <class T>
void sort_rows(const SortArgs& args) {
  const T* in = static_cast<const T*>(args.in.handle) + args.in.offset;
  Index* out = static_cast<Index*>(args.out.handle) + args.out.offset;
  const bool few = args.count <= kFew;
  const Index pieces = std::min<Index>(args.rows, 64);
  const auto sort_piece = [&](Index piece) {
    Scratch scratch;
    auto* kept = scratch.take<Entry>(few ? args.count : args.length);
    for (Index row = args.rows * piece / pieces; row < args.rows * (piece + 1) / pieces; ++row) {
      (few ? choose_few<T> : choose_many<T>)(in + row * args.length, args.length, args.count,
                                             args.descending ? -1 : 0, kept);
      for (Index i = 0; i < args.count; ++i) out[row * args.count + i] = kept[i].position;
    }
  };
  run_job(job_of(sort_piece, pieces,
                 static_cast<double>(args.rows * (4 * args.length + 100 * args.count))));
}

}  // namespace

void sort(const SortArgs& args) {
  if (args.dtype == DType::Float64) return sort_rows<double>(args);
  args.dtype == DType::Int64 ? sort_rows<Index>(args) : sort_rows<float>(args);
}

}  // namespace rushlight::cpu
