#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "rushlight/array.h"

namespace rushlight {

/// A block of one device's memory, shared by the arrays that look at it.
class Storage {
 public:
  Storage(Device device, Index bytes);
  /// Host memory that belongs to `owner`.
  Storage(void* data, std::shared_ptr<void> owner, bool writable);
  /// Without memory of its own, until it settles: see array/stand_in.h.
  explicit Storage(std::shared_ptr<Storage> stand_in);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  Device device() const { return device_; }
  /// Settles the storage, if it has a stand-in. The handle then never changes.
  void* handle() {
    if (has_stand_in()) [[unlikely]]
      settle();
    return handle_;
  }
  Index bytes() const { return bytes_; }
  bool is_borrowed() const { return bytes_ == kBorrowed; }
  bool is_writable() const { return writable_; }

  bool has_stand_in() const { return has_stand_in_.load(std::memory_order_acquire); }
  void settle();
  /// Null unless this storage is a stand-in, or had one.
  StandIn* link() const { return link_.get(); }
  /// Whether its values are another storage's too. Only for a storage's one holder.
  bool has_twin() const { return twin_ != nullptr; }

  /// The count of writes that its arrays use, unless they have their own.
  WriteCount& writes();
  /// Says that the values may change, or have.
  void note_change() const;

  /// Whether its owner may reuse it after the call that was given it. Autograd then keeps a copy.
  bool is_lent = false;

 private:
  friend class StandIn;
  static constexpr Index kBorrowed = -1;

  void take_memory_of(Storage& other);

  Device device_;
  Index bytes_;
  void* handle_ = nullptr;
  std::shared_ptr<void> owner_;
  bool writable_ = true;
  bool owns_memory_ = false;
  std::atomic<bool> has_stand_in_ = false;
  WriteCount writes_ = 0;

  std::shared_ptr<StandIn> link_;
  /// The storage that has this one's present values: the stand-in for a storage that has not
  /// settled, and the reverse once it has. The link's mutex guards it.
  std::shared_ptr<Storage> twin_;
};

}  // namespace rushlight
