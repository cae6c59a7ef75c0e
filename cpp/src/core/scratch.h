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
  Index taken_ = 0;
  Overflow* overflow_ = nullptr;
};

/// The most floats that one of a kernel's large buffers should have, under the workspace limit. It
/// leaves room for three more.
Index workspace_floats();

/// How much scratch a thread may still take. The thread pool shares the limit out through this.
namespace allowance {

bool is_limited();
Index remaining();

/// While it lives, this thread may take `bytes` more, and no more.
class Grant {
 public:
  explicit Grant(Index bytes);
  Grant(const Grant&) = delete;
  Grant& operator=(const Grant&) = delete;
  ~Grant();

  /// The most that was in use at once.
  Index used() const;

 private:
  Index start_, earlier_ceiling_;
};

}  // namespace allowance
}  // namespace rushlight
