#include "array/storage.h"

#include <mutex>

#include "backend/backend.h"

namespace rushlight {

Storage::Storage(Device device, Index bytes)
    : device_(device), bytes_(bytes), handle_(device.backend().allocate(bytes)) {}

Storage::Storage(void* data, std::shared_ptr<void> owner, bool writable)
    : bytes_(kBorrowed), handle_(data), owner_(std::move(owner)), writable_(writable) {}

Storage::~Storage() {
  if (!is_borrowed()) device_.backend().release(handle_, bytes_);
}

void Storage::note_write() {
  version_.fetch_add(1, std::memory_order_relaxed);
  if (has_twins_) writes_seen_ = ++*writes_to_twins_;
}

void Storage::pose_as_view_of(Storage& original) {
  if (!original.has_twins_) {
    static std::mutex mutex;  // several threads may be viewing one input
    const std::scoped_lock lock(mutex);
    if (!original.has_twins_) original.writes_to_twins_ = std::make_shared<WriteCount>(0);
    original.has_twins_ = true;
  }
  writes_to_twins_ = original.writes_to_twins_;
  writes_seen_ = original.writes_seen_;
  writable_ = original.writable_;
  has_twins_ = true;
}

bool Storage::is_outdated() const { return has_twins_ && *writes_to_twins_ != writes_seen_; }

}  // namespace rushlight
