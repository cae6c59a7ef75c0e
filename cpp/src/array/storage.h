#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "rushlight/device.h"
#include "rushlight/dims.h"

namespace rushlight {

/// A block of one device's memory, shared by the arrays that look at it.
class Storage {
 public:
  Storage(Device device, Index bytes);
  /// Host memory that belongs to `owner`.
  Storage(void* data, std::shared_ptr<void> owner, bool writable);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  Device device() const { return device_; }
  void* handle() const { return handle_; }
  bool is_borrowed() const { return bytes_ == kBorrowed; }
  bool is_writable() const { return writable_; }

  /// Counts the writes after the first, so that autograd can tell that a kept value has changed.
  std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  void note_write();

  /// Makes this fresh copy pose as a view of `original`: a write to either outdates the other.
  void pose_as_view_of(Storage& original);
  bool is_outdated() const;

  /// The order of axes that an op chose of its own accord, where PyTorch's result is contiguous.
  Dims chosen_order;
  /// Whether its owner may reuse it after the call that was given it. Autograd then keeps a copy.
  bool is_lent = false;

 private:
  static constexpr Index kBorrowed = -1;
  using WriteCount = std::atomic<std::uint64_t>;

  Device device_;
  Index bytes_;
  void* handle_;
  std::shared_ptr<void> owner_;
  bool writable_ = true;
  WriteCount version_ = 0;

  std::atomic<bool> has_twins_ = false;
  std::shared_ptr<WriteCount> writes_to_twins_;
  std::uint64_t writes_seen_ = 0;
};

}  // namespace rushlight
