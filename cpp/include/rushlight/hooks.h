#pragma once

#include <functional>
#include <utility>

namespace rushlight {

/// Takes a hook away again. The hook stays if its handle is merely dropped.
class RemovableHandle {
 public:
  explicit RemovableHandle(std::function<void()> remover) : remover_(std::move(remover)) {}

  /// Does nothing the second time.
  void remove() {
    if (remover_) std::exchange(remover_, nullptr)();
  }

 private:
  std::function<void()> remover_;
};

}  // namespace rushlight
