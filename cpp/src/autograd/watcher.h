#pragma once

#include "rushlight/op.h"
#include "rushlight/size_watch.h"

namespace rushlight {

/// Sees every op that a thread applies, and every read by the host.
class Watcher {
 public:
  Watcher() = default;
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher() = default;

  /// Stands in for apply_op() or, if `in_place`, for apply_op_in_place().
  virtual Tensor apply(std::shared_ptr<const Op> op, Inputs inputs, bool in_place) = 0;
  /// Stands in for apply_op_for_all().
  virtual std::vector<Tensor> apply_for_all(std::shared_ptr<const Op> op, Inputs inputs) = 0;
  virtual void read(const Tensor& tensor) = 0;
  /// The thread is about to compute something without ops.
  virtual void bypass(std::string_view what) = 0;
  /// Null unless it follows the sizes too.
  virtual SizeWatch* size_watch() = 0;

  /// This thread's, or null.
  static Watcher* current() { return current_; }

  /// Sets this thread's watcher, which may be null, for as long as it lives.
  class Scope {
   public:
    explicit Scope(Watcher* watcher) : earlier_(std::exchange(current_, watcher)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = earlier_; }

   private:
    Watcher* earlier_;
  };

 private:
  static inline thread_local Watcher* current_ = nullptr;
};

}  // namespace rushlight
