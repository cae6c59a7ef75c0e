#include "array/stand_in.h"

#include <utility>

#include "array/compute.h"
#include "core/thread_pool.h"

namespace rushlight {

Array presented(Array values, const Dims& strides) {
  if (values.strides() == strides) return values;
  for (int axis = 0; axis < values.rank() && values.numel() > 0; ++axis) {
    if (values.size(axis) == 1 || values.strides()[axis] == strides[axis]) continue;
    const bool fills_storage =
        values.is_dense() && values.numel() * size_of(values.dtype()) == values.storage()->bytes();
    return StandIn::behind(fills_storage ? values : copy_of(values), strides);
  }
  return values.window(values.shape(), strides, values.offset());
}

Array physical(Array array) {
  if (!array.defined() || !array.storage()->has_stand_in()) return array;
  if (Array window = physical_if_free(array); window.defined()) return window;
  array.storage()->settle();
  return array;
}

Array physical_if_free(const Array& array) {
  return array.storage()->has_stand_in() ? array.storage()->link()->window_for(array) : array;
}

Dims physical_order(const Array& array) {
  if (!array.storage()->has_stand_in()) return array.order();
  const Array window = physical_if_free(array);
  return (window.defined() ? window : array).order();
}

void finish_write(const Array& array, const Array& written) {
  if (written.storage() != array.storage()) {
    array.storage()->link()->wait();
    if (!array.storage()->has_stand_in()) copy(array, written);
  }
  array.note_write();
}

Array StandIn::behind(const Array& values, const Dims& strides) {
  const auto storage = std::make_shared<Storage>(values.storage());
  Array shown(storage, values.dtype(), values.shape(), strides, 0);
  storage->link_ = values.storage()->link_ = std::make_shared<StandIn>(values, shown);
  return shown;
}

StandIn::StandIn(const Array& values, const Array& shown)
    : writes(values.version()), dtype_(values.dtype()), shown_(shown.storage()) {
  for (const Index axis : shown.order()) {
    Run run{shown.shape()[axis], shown.strides()[axis], values.strides()[axis]};
    if (run.size == 1) continue;
    if (run_count_ > 0 && runs_[run_count_ - 1].physical_stride == run.size * run.physical_stride)
      run.size *= runs_[--run_count_].size;
    runs_[run_count_++] = run;
  }
}

Index StandIn::physical_place(Index place) const {
  Index total = 0;
  for (const Run& run : std::span(runs_).first(run_count_))
    total += run.digit_of(place) * run.physical_stride;
  return total;
}

/// Steps are even in the stand-in as long as no digit carries over into the next.
bool StandIn::has_window_for(const Array& array) const {
  return std::ranges::all_of(std::span(runs_).first(run_count_), [&](const Run& run) {
    Index lowest = run.digit_of(array.offset());
    Index highest = lowest;
    for (int axis = 0; axis < array.rank(); ++axis) {
      const Index stride = array.strides()[axis];
      (stride < 0 ? lowest : highest) += (array.size(axis) - 1) * run.digit_of(stride);
    }
    return lowest >= 0 && highest < run.size;
  });
}

Array StandIn::window_for(const Array& array) {
  if (array.numel() > 0 && !has_window_for(array)) return {};
  Array window = array;
  window.offset_ = physical_place(array.offset());
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.size(axis) > 1) window.strides_[axis] = physical_place(array.strides()[axis]);
  }
  const std::scoped_lock lock(mutex_);
  window.storage_ = array.storage()->twin_;
  return window.defined() ? window : array;
}

Array StandIn::as_runs(std::shared_ptr<Storage> storage, Index Run::* stride) const {
  Dims shape, strides;
  for (const Run& run : std::span(runs_).first(run_count_)) {
    shape.push_back(run.size);
    strides.push_back(run.*stride);
  }
  return {std::move(storage), dtype_, shape, strides, 0};
}

void StandIn::settle(Storage& shown) {
  // The mutex's holder must not need the interpreter's lock, which a thread may hold as it waits.
  run_as_long_work([&] {
    const std::scoped_lock lock(mutex_);
    if (!shown.has_stand_in()) return;
    const auto memory = std::make_shared<Storage>(shown.device_, shown.bytes_);
    copy(as_runs(memory, &Run::stride), as_runs(shown.twin_, &Run::physical_stride));
    is_stale_ = false;
    std::exchange(shown.twin_, nullptr)->twin_ = shown_.lock();
    shown.take_memory_of(*memory);
  });
}

bool StandIn::is_stale(const Storage& storage) const {
  const std::shared_ptr<Storage> shown = is_stale_ ? shown_.lock() : nullptr;
  return shown != nullptr && shown.get() != &storage && !shown->has_stand_in();
}

Array StandIn::renewed(const Array& window) const {
  const std::shared_ptr<Storage> shown = shown_.lock();
  const auto memory = std::make_shared<Storage>(shown->device_, shown->bytes_);
  copy(as_runs(memory, &Run::physical_stride), as_runs(shown, &Run::stride));
  return {memory, dtype_, window.shape(), window.strides(), window.offset()};
}

}  // namespace rushlight
