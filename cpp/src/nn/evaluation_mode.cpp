#include "rushlight/nn/evaluation_mode.h"

#include <map>
#include <mutex>

#include "core/thread_pool.h"

namespace rushlight::nn {
namespace {

struct Holds {
  struct Hold {
    bool was_training;
    Index holders = 0;
  };

  /// The mutex is held while train() runs, which may need an interpreter's lock. So a thread gives
  /// that up before it waits.
  std::unique_lock<std::recursive_mutex> locked() {
    std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock) run_as_long_work([&] { lock.lock(); });
    return lock;
  }

  std::recursive_mutex mutex;
  std::map<const Module*, Hold> by_part;
};

Holds& holds() {
  static auto* const all = new Holds;  // threads may outlive statics
  return *all;
}

/// Calls restore() where another error, or none at all, may be raised.
void restore_quietly(EvaluationMode& mode) noexcept try {
  mode.restore();
} catch (const std::exception&) {
  return;  // the flags are back even so
}

}  // namespace

EvaluationMode::EvaluationMode(Module& module) : module_(module), held_{&module} {
  for (auto& [name, part] : module.named_descendants())
    held_.push_back(descendants_.emplace_back(std::move(part)).get());
  const auto lock = holds().locked();
  for (const Module* part : held_)
    ++holds().by_part.try_emplace(part, Holds::Hold{part->training}).first->second.holders;
  try {
    module.eval();
  } catch (...) {
    restore_quietly(*this);
    throw;
  }
}

EvaluationMode::~EvaluationMode() { restore_quietly(*this); }

void EvaluationMode::restore() {
  if (held_.empty()) return;
  const auto lock = holds().locked();
  const std::vector<Module*> parts = std::exchange(held_, {});
  std::vector<std::pair<Module*, bool>> freed;
  for (Module* part : parts) {
    const auto hold = holds().by_part.find(part);
    if (--hold->second.holders > 0) continue;
    freed.emplace_back(part, hold->second.was_training);
    holds().by_part.erase(hold);
  }
  const auto restore_flags = [&] {
    for (const auto& [part, was_training] : freed) part->training = was_training;
  };
  try {
    // An override may have more to undo than the flags.
    if (freed.size() == parts.size()) module_.train(freed[0].second);
  } catch (...) {
    restore_flags();
    throw;
  }
  restore_flags();
}

}  // namespace rushlight::nn
