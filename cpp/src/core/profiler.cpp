#include "core/profiler.h"

#include <algorithm>

#include "rushlight/error.h"

namespace rushlight {
namespace {

/// Keeps the thread's profiler alive, whichever thread lets go of its Profile.
thread_local std::shared_ptr<Profiler> running;

}  // namespace

void Profiler::Span::begin(std::string_view op, const char* phase, std::uint64_t node) {
  Profiler& profiler = *current_;
  const void* layer =
      node != 0 ? std::prev(profiler.layer_from_node_.upper_bound(node))->second : profiler.layer_;
  const auto [entry, is_new] = profiler.rows_.try_emplace({std::string(op), layer, phase});
  if (is_new) entry->second = {std::string(op), profiler.paths_[layer], phase, 0, 0};
  row_ = &entry->second;
  profiler_ = &profiler;
  counted_before_ = profiler.counted_;
  start_ = std::chrono::steady_clock::now();
}

void Profiler::Span::end() noexcept {
  if (current_ != profiler_) return;
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  ++row_->calls;
  row_->seconds += seconds - (current_->counted_ - counted_before_);
  current_->counted_ = counted_before_ + seconds;
}

void Profiler::enter_layer(const void* layer, const std::function<std::string()>& path) {
  if (!paths_.contains(layer)) paths_[layer] = path();
  layer_ = layer;
}

void Profiler::note_node(std::uint64_t sequence) {
  if (layer_from_node_.rbegin()->second != layer_) layer_from_node_[sequence] = layer_;
}

Profile::Profile() : profiler_(std::make_shared<Profiler>()) {}
Profile::~Profile() { stop(); }

void Profile::start() {
  if (running != nullptr) fail(ErrorKind::State, "profile: this thread is already being profiled");
  running = profiler_;
  Profiler::current_ = running.get();
}

void Profile::stop() {
  if (running != profiler_) return;
  Profiler::current_ = nullptr;
  running = nullptr;
}

std::vector<Profile::Row> Profile::rows() const {
  std::vector<Row> rows;
  rows.reserve(profiler_->rows_.size());
  for (const auto& [key, row] : profiler_->rows_) rows.push_back(row);
  std::ranges::sort(rows, std::greater(), &Row::seconds);
  return rows;
}

}  // namespace rushlight
