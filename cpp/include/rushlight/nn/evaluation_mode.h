#pragma once

#include "rushlight/nn/module.h"

namespace rushlight::nn {

/// Holds a module in evaluation mode, and then puts each of its parts back as it was. Any number of
/// threads may hold a module, or modules that share parts: the last holder of a part restores it.
class EvaluationMode {
 public:
  /// The module must outlive this object.
  explicit EvaluationMode(Module& module);
  EvaluationMode(const EvaluationMode&) = delete;
  EvaluationMode& operator=(const EvaluationMode&) = delete;
  ~EvaluationMode();

  /// Lets go early. Unlike the destructor, it passes on an error from the module's own train().
  void restore();

 private:
  Module& module_;
  std::vector<std::shared_ptr<Module>> descendants_;
  std::vector<Module*> held_;  ///< the module first
};

}  // namespace rushlight::nn
