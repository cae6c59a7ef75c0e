#include "array/storage.h"

#include <utility>

#include "array/stand_in.h"
#include "backend/backend.h"

namespace rushlight {

Storage::Storage(Device device, Index bytes)
    : device_(device),
      bytes_(bytes),
      handle_(device.backend().allocate(bytes)),
      owns_memory_(true) {}

Storage::Storage(void* data, std::shared_ptr<void> owner, bool writable)
    : bytes_(kBorrowed), handle_(data), owner_(std::move(owner)), writable_(writable) {}

Storage::Storage(std::shared_ptr<Storage> stand_in)
    : device_(stand_in->device_),
      bytes_(stand_in->bytes_),
      has_stand_in_(true),
      twin_(std::move(stand_in)) {}

Storage::~Storage() {
  if (owns_memory_) device_.backend().release(handle_, bytes_);
}

WriteCount& Storage::writes() { return link_ != nullptr ? link_->writes : writes_; }

void Storage::note_change() const {
  if (link_ != nullptr) link_->note_change();
}

void Storage::settle() { link_->settle(*this); }

void Storage::take_memory_of(Storage& other) {
  handle_ = other.handle_;
  owns_memory_ = std::exchange(other.owns_memory_, false);
  has_stand_in_.store(false, std::memory_order_release);
}

}  // namespace rushlight
