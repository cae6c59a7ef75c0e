#pragma once

#include "rushlight/types.h"

namespace rushlight {

/// A kernel's temporary memory, all freed when the Scratch goes out of scope. Small requests are
/// cut from a block that belongs to the thread, so they take no lock and stay in its cache. Only
/// the thread's newest Scratch may be asked for more.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// Uninitialised, and aligned to a cache line.
  template <class T>
  [[gnu::always_inline]] T* take(Index count) {
    return static_cast<T*>(take_bytes(count, sizeof(T)));
  }

 private:
  struct Overflow;

  void* take_bytes(Index count, Index element_size);

  Index mark_;
  Overflow* overflow_ = nullptr;
};

}  // namespace rushlight
