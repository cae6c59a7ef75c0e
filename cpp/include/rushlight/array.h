#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "rushlight/device.h"
#include "rushlight/dims.h"

namespace rushlight {

class StandIn;
class Storage;
using WriteCount = std::atomic<std::uint64_t>;

/// The strides of an array without gaps, whose axes are laid out in `order`, outermost first.
Dims dense_strides(const Dims& shape, const Dims& order);

/// A strided window on shared storage: a tensor's data, without its history. Ops compute on these.
/// Strides and the offset count elements; strides may be zero or negative.
class Array {
 public:
  /// An undefined array, which stands for an absent operand.
  Array() = default;

  /// Uninitialised and contiguous.
  static Array empty(const Dims& shape, DType dtype = DType::Float32, Device device = {});
  /// Uninitialised and dense, with the axes laid out in `order`, outermost first.
  static Array empty(const Dims& shape, const Dims& order, DType dtype, Device device);
  /// Shares host memory, which `owner` keeps alive. `data` points at the element (0, ..., 0).
  /// If it is only `lent`, the owner may reuse it after one call, so autograd keeps a copy.
  static Array borrow(void* data, DType dtype, const Dims& shape, const Dims& strides,
                      std::shared_ptr<void> owner, bool writable, bool lent = false);

  bool defined() const { return storage_ != nullptr; }
  const Dims& shape() const { return shape_; }
  const Dims& strides() const { return strides_; }
  Index offset() const { return offset_; }
  int rank() const { return shape_.size(); }
  Index size(int axis) const { return shape_[axis]; }
  Index numel() const { return numel_; }
  DType dtype() const { return dtype_; }
  Device device() const;
  const std::shared_ptr<Storage>& storage() const { return storage_; }
  bool is_writable() const;
  bool is_lent() const;
  /// How many times the memory was written in place. By it, autograd tells that a value has
  /// changed.
  std::uint64_t version() const;
  void note_write() const;
  /// The same window with a new count of writes, which only the windows made from it share.
  Array with_own_version() const;

  /// The axes from outermost in memory to innermost.
  Dims order() const;
  /// Whether the elements fill their memory without gaps, laid out in `order`.
  bool is_dense_in(const Dims& order) const;
  bool is_dense() const { return is_dense_in(order()); }
  bool is_contiguous() const { return is_dense_in(Dims::ascending(rank())); }
  /// Whether several elements share one place, as after expand().
  bool is_broadcast() const;
  /// Whether nothing else can see this memory, so that it may be reused.
  bool is_exclusive() const;
  /// Whether both name the same elements of the same memory.
  bool is_same_window(const Array& other) const;
  /// Errs toward true: only the address ranges are compared.
  bool may_overlap(const Array& other) const;

  /// The lowest offset that any element has, and one past the highest.
  struct Extent {
    Index first, last;
  };
  Extent extent() const;

  // Other windows on the same storage. Arguments are trusted: the ops check them.
  Array window(const Dims& shape, const Dims& strides, Index offset) const;
  /// On the CPU: the window whose element (0, ..., 0) lies at that address.
  Array window_at(const Dims& shape, const Dims& strides, const void* address) const;
  Array permuted(const Dims& order) const;
  Array transposed() const;  ///< swaps the last two axes
  Array expanded(const Dims& shape) const;
  Array sliced(int axis, Index start, Index length, Index step = 1) const;
  Array unsqueezed(int axis) const;
  Array squeezed(int axis) const;
  /// The same elements in row-major order under another shape, if strides can express that.
  std::optional<Array> viewed(const Dims& shape) const;

 private:
  friend class StandIn;
  Array(std::shared_ptr<Storage> storage, DType dtype, const Dims& shape, const Dims& strides,
        Index offset);

  WriteCount& writes() const;

  std::shared_ptr<Storage> storage_;
  std::shared_ptr<WriteCount> own_writes_;  ///< null for the storage's
  Dims shape_;
  Dims strides_;
  Index offset_ = 0;
  Index numel_ = 0;
  DType dtype_ = DType::Float32;
};

}  // namespace rushlight
