#pragma once

#include <utility>
#include <vector>

#include "rushlight/record.h"
#include "rushlight/tensor.h"

namespace rushlight {

/// Notes the losses that its thread computes while it lives. From them a training loop learns what
/// a loss function of the user's own ignores, and what its mean divides by.
class LossLog {
 public:
  struct Entry {
    /// Whether that tensor is this loss, with nothing done to it since.
    bool gave(const Tensor& tensor) const {
      return tensor.is(result) && result.array().version() == version;
    }

    const char* name;
    Tensor input, target;
    Record options;  ///< by the names of PyTorch's keywords
    Tensor result;
    std::uint64_t version;
  };

  LossLog() : earlier_(std::exchange(current_, this)) {}
  LossLog(const LossLog&) = delete;
  LossLog& operator=(const LossLog&) = delete;
  ~LossLog() { current_ = earlier_; }

  /// This thread's, or null.
  static LossLog* current() { return current_; }

  void add(const char* name, const Tensor& input, const Tensor& target, Record options,
           const Tensor& result) {
    entries_.push_back({name, input, target, std::move(options), result, result.array().version()});
  }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  static inline thread_local LossLog* current_ = nullptr;
  LossLog* earlier_;
  std::vector<Entry> entries_;
};

}  // namespace rushlight
