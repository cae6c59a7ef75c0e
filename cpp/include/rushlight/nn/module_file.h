// Module::save() and Module::load(), for a language in which state_dict() can be overridden.
#pragma once

#include "rushlight/nn/module.h"

namespace rushlight::nn {

/// Writes `state` in place of the module's state_dict(). `graph` may be null, and has its own
/// notes.
void save_state(const Module& module, const Value::Dict& state, const Graph* graph,
                const Value& notes, const Destination& destination);

/// Stands in for load_state_dict().
struct StateLoader {
  std::vector<std::string> keys;  ///< of the state that it would save
  /// If it fails, it must have changed nothing.
  std::function<SkippedKeys(const Value::Dict&)> load;
};

/// Without a loader, this is Module::load(). `notes`, unless null, gets the file's.
SkippedKeys load_state(const Module& module, const Source& source, bool strict,
                       const StateLoader* loader, Value* notes = nullptr);

}  // namespace rushlight::nn
