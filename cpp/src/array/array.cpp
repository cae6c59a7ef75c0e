#include "rushlight/array.h"

#include <cstdlib>

#include "array/storage.h"
#include "backend/backend.h"
#include "core/memory_pool.h"
#include "rushlight/error.h"

namespace rushlight {

Dims dense_strides(const Dims& shape, const Dims& order) {
  Dims strides = shape;
  Index stride = 1;
  for (int i = shape.size() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= std::max<Index>(shape[order[i]], 1);
  }
  return strides;
}

Array::Array(std::shared_ptr<Storage> storage, DType dtype, const Dims& shape, const Dims& strides,
             Index offset)
    : storage_(std::move(storage)),
      shape_(shape),
      strides_(strides),
      offset_(offset),
      numel_(shape.product()),
      dtype_(dtype) {}

Array Array::empty(const Dims& shape, DType dtype, Device device) {
  return empty(shape, Dims::ascending(shape.size()), dtype, device);
}

Array Array::empty(const Dims& shape, const Dims& order, DType dtype, Device device) {
  if (std::ranges::any_of(shape, [](Index size) { return size < 0; })) {
    fail(ErrorKind::Shape, "a tensor's sizes cannot be negative, but got shape ", shape);
  }
  Index bytes = 0;
  if (__builtin_mul_overflow(shape.product(), size_of(dtype), &bytes)) throw std::bad_alloc();
  if (const Index most = device.backend().most_elements(); shape.product() > most)
    throw OutOfMemory(text("a tensor on ", device.name(), " holds at most ", most,
                           " elements, but got shape ", shape));
  return {std::make_shared<Storage>(device, bytes), dtype, shape, dense_strides(shape, order), 0};
}

Array Array::borrow(void* data, DType dtype, const Dims& shape, const Dims& strides,
                    std::shared_ptr<void> owner, bool writable, bool lent) {
  auto storage = std::make_shared<Storage>(data, std::move(owner), writable);
  storage->is_lent = lent;
  return {std::move(storage), dtype, shape, strides, 0};
}

Device Array::device() const { return storage_->device(); }
bool Array::is_writable() const { return storage_->is_writable(); }
bool Array::is_lent() const { return storage_->is_lent; }

WriteCount& Array::writes() const {
  return own_writes_ != nullptr ? *own_writes_ : storage_->writes();
}

std::uint64_t Array::version() const { return writes().load(std::memory_order_relaxed); }

void Array::note_write() const {
  writes().fetch_add(1, std::memory_order_relaxed);
  storage_->note_change();
}

Array Array::with_own_version() const {
  Array result = *this;
  result.own_writes_ = std::make_shared<WriteCount>(0);
  return result;
}

Dims Array::order() const {
  // Axes whose stride says nothing keep their place, and the others are sorted around them.
  Dims result = Dims::ascending(rank());
  const auto telling = [&](Index axis) { return shape_[axis] > 1 && strides_[axis] != 0; };
  for (int i = 0; i < rank(); ++i) {
    for (int j = i + 1; j < rank() && telling(i); ++j) {
      if (telling(j) && std::abs(strides_[result[j]]) > std::abs(strides_[result[i]])) {
        std::swap(result[i], result[j]);
      }
    }
  }
  return result;
}

bool Array::is_dense_in(const Dims& order) const {
  Index stride = 1;
  for (int i = rank() - 1; i >= 0 && numel_ > 0; --i) {
    if (shape_[order[i]] != 1 && strides_[order[i]] != stride) return false;
    stride *= shape_[order[i]];
  }
  return true;
}

bool Array::is_broadcast() const {
  for (int axis = 0; axis < rank() && numel_ > 0; ++axis) {
    if (shape_[axis] > 1 && strides_[axis] == 0) return true;
  }
  return false;
}

bool Array::is_exclusive() const {
  return storage_.use_count() == 1 && !storage_->is_borrowed() && !storage_->has_twin() &&
         is_dense();
}

bool Array::is_same_window(const Array& other) const {
  return storage_ == other.storage_ && offset_ == other.offset_ && shape_ == other.shape_ &&
         strides_ == other.strides_;
}

Array::Extent Array::extent() const {
  if (numel_ == 0) return {offset_, offset_};
  Extent result{offset_, offset_ + 1};
  for (int axis = 0; axis < rank(); ++axis) {
    (strides_[axis] < 0 ? result.first : result.last) += (shape_[axis] - 1) * strides_[axis];
  }
  return result;
}

bool Array::may_overlap(const Array& other) const {
  const bool shares_storage = storage_ == other.storage_;
  // Memory that came back from NumPy has a second storage, but its handle is still its address.
  const bool comparable = (storage_->is_borrowed() || other.storage_->is_borrowed()) &&
                          !storage_->has_stand_in() && !other.storage_->has_stand_in();
  if (!shares_storage && (!comparable || device() != other.device())) return false;
  const auto addresses = [&](const Array& array) {
    const auto base =
        shares_storage ? 0 : reinterpret_cast<std::intptr_t>(array.storage_->handle());
    const auto [first, last] = array.extent();
    return Extent{base + first * size_of(array.dtype_), base + last * size_of(array.dtype_)};
  };
  const Extent a = addresses(*this);
  const Extent b = addresses(other);
  return a.first < b.last && b.first < a.last;
}

Array Array::window(const Dims& shape, const Dims& strides, Index offset) const {
  Array result(storage_, dtype_, shape, strides, offset);
  result.own_writes_ = own_writes_;
  return result;
}

Array Array::window_at(const Dims& shape, const Dims& strides, const void* address) const {
  const Index bytes =
      static_cast<const std::byte*>(address) - static_cast<std::byte*>(storage_->handle());
  return window(shape, strides, bytes / size_of(dtype_));
}

Array Array::permuted(const Dims& order) const {
  return window(shape_.pick(order), strides_.pick(order), offset_);
}

Array Array::transposed() const {
  Dims axes = Dims::ascending(rank());
  std::swap(axes[rank() - 2], axes[rank() - 1]);
  return permuted(axes);
}

Array Array::expanded(const Dims& shape) const {
  Dims strides = Dims::filled(shape.size(), 0);
  const int added = shape.size() - rank();
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] == shape[axis + added]) strides[axis + added] = strides_[axis];
  }
  return window(shape, strides, offset_);
}

Array Array::sliced(int axis, Index start, Index length, Index step) const {
  // A step that is never taken still counts, as in PyTorch, unless it is negative or too large.
  const bool counts =
      length > 1 || (step > 0 && std::abs(strides_[axis]) < (Index{1} << 48) / step);
  return window(shape_.with(axis, length),
                strides_.with(axis, strides_[axis] * (counts ? step : 1)),
                offset_ + (length > 0 ? start * strides_[axis] : 0));
}

Array Array::unsqueezed(int axis) const {
  const Index stride = axis < rank() ? strides_[axis] * shape_[axis] : 1;
  return window(shape_.with_inserted(axis, 1), strides_.with_inserted(axis, stride), offset_);
}

Array Array::squeezed(int axis) const {
  return window(shape_.without(axis), strides_.without(axis), offset_);
}

std::optional<Array> Array::viewed(const Dims& shape) const {
  // From the innermost outward, each new axis is cut from a run of old axes that adjoin in memory.
  Dims strides = shape;
  Index stride = rank() > 0 && numel_ > 0 ? strides_.back() : 1;
  Index run = 1;  // elements of the current run that no new axis has taken
  int next = rank() - 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    while (numel_ > 0 && run % shape[axis] != 0) {
      if (shape_[next] > 1) {
        if (run == 1) stride = strides_[next];
        if (strides_[next] != stride * run) return std::nullopt;
        run *= shape_[next];
      }
      --next;
    }
    strides[axis] = stride;
    stride *= std::max<Index>(shape[axis], 1);
    if (numel_ > 0) run /= shape[axis];
  }
  return window(shape, strides, offset_);
}

}  // namespace rushlight
