#pragma once

#include <memory>
#include <vector>

#include "rushlight/nn/multi_module.h"

namespace rushlight::nn {

/// A module that looks its parts up by name whenever it runs, so register_module() can replace any.
class Composite : public MultiModule {
 public:
  /// Has a constructor leave the parts out, for a subclass that keeps and finds its own.
  struct NoParts {};

  /// Fails unless there is such a part, of that class.
  template <class Layer = Module>
  std::shared_ptr<Layer> part(const char* name) const {
    auto found = std::dynamic_pointer_cast<Layer>(find_part(name));
    if (found == nullptr) fail(ErrorKind::State, "this module needs a layer for '", name, "'");
    return found;
  }
  /// Null if there is none.
  virtual std::shared_ptr<Module> find_part(const char* name) const;
  /// The modules in a part that is a list of them.
  virtual std::vector<std::shared_ptr<Module>> parts_in(const char* name) const;

 protected:
  template <class Layer, class... Arguments>
  void add_part(const char* name, const Arguments&... arguments) {
    register_module(name, std::make_shared<Layer>(arguments...));
  }
  Tensor run(const char* name, const Tensor& x) const { return (*part(name))(x); }
};

}  // namespace rushlight::nn
