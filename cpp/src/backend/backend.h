#pragma once

#include <string>

#include "backend/kernels.h"

namespace rushlight {

/// One device: its memory and its kernels.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  /// The handle means nothing outside this backend. Throws std::bad_alloc.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* handle, Index bytes) noexcept = 0;
  virtual const Kernels& kernels() const = 0;
};

/// Its handles are host pointers.
Backend& cpu_backend();

}  // namespace rushlight
