// Kernels choose the order in which they write a result, and users must not see it. So an array has
// PyTorch's strides, while its values may lie in a stand-in: other memory, in the kernel's order.
// Ops compute on the stand-in. Once anything asks for the array's own address, its storage settles:
// it takes the values over, in the order of its strides, for good.
#pragma once

#include <mutex>

#include "array/storage.h"
#include "rushlight/array.h"

namespace rushlight {

/// The values under these dense strides. Unless `values` has them too, it becomes the stand-in, so
/// nothing else may go on to write it.
Array presented(Array values, const Dims& strides);

/// The window on the memory that holds the array's values. Where strides cannot express one on the
/// stand-in, the storage settles. The array may be undefined.
Array physical(Array array);
/// The same, but undefined where the storage would have to settle.
Array physical_if_free(const Array& array);
/// The order of the axes in that memory.
Dims physical_order(const Array& array);
/// Counts a write to `written`, which physical() gave for `array`. Another thread may have settled
/// the storage meanwhile, and then the values follow.
void finish_write(const Array& array, const Array& written);

/// Ties a storage to its stand-in. Both hold it, and share its count of writes.
class StandIn {
 public:
  /// For presented().
  static Array behind(const Array& values, const Dims& strides);
  StandIn(const Array& values, const Array& shown);

  /// For physical_if_free().
  Array window_for(const Array& array);
  void settle(Storage& shown);
  /// Waits for a thread that is settling the storage.
  void wait() { const std::scoped_lock lock(mutex_); }

  // Nodes may have kept the stand-in of a settled storage. It goes stale when that changes.
  void note_change() { is_stale_ = true; }
  bool is_stale(const Storage& storage) const;
  /// That window on a new stand-in, with the present values.
  Array renewed(const Array& window) const;

  WriteCount writes;

 private:
  /// Axes that adjoin in both memories, as one. A place in either has one digit for each run.
  struct Run {
    Index size = 1, stride = 1, physical_stride = 0;
    Index digit_of(Index place) const { return place / stride % size; }
  };

  Index physical_place(Index place) const;
  bool has_window_for(const Array& array) const;
  Array as_runs(std::shared_ptr<Storage> storage, Index Run::* stride) const;

  std::array<Run, kMaxRank> runs_;
  int run_count_ = 0;
  DType dtype_;
  std::weak_ptr<Storage> shown_;
  std::atomic<bool> is_stale_ = false;
  std::mutex mutex_;
};

}  // namespace rushlight
