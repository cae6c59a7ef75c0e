#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "rushlight/profile.h"

namespace rushlight {

/// The inside of a Profile.
class Profiler {
 public:
  /// This thread's, or null.
  static Profiler* current() { return current_; }

  /// Times what its thread does while it lives, less the time of the spans within it.
  class Span {
   public:
    /// `node` is the sequence number of a node whose gradient this is.
    Span(std::string_view op, const char* phase, std::uint64_t node = 0) {
      if (current_ != nullptr) [[unlikely]]
        begin(op, phase, node);
    }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() {
      if (row_ != nullptr) [[unlikely]]
        end();
    }

   private:
    void begin(std::string_view op, const char* phase, std::uint64_t node);
    void end() noexcept;

    Profile::Row* row_ = nullptr;
    const Profiler* profiler_ = nullptr;
    std::chrono::steady_clock::time_point start_;
    double counted_before_ = 0;
  };

  /// `path` is asked for a layer's name when it is first seen.
  void enter_layer(const void* layer, const std::function<std::string()>& path);
  void return_to_layer(const void* layer) { layer_ = layer; }
  /// The nodes from this sequence number on belong to the present layer.
  void note_node(std::uint64_t sequence);

 private:
  friend class Profile;
  static inline thread_local Profiler* current_ = nullptr;

  std::map<const void*, std::string> paths_{{nullptr, ""}};
  const void* layer_ = nullptr;
  std::map<std::uint64_t, const void*> layer_from_node_{{0, nullptr}};
  std::map<std::tuple<std::string, const void*, std::string_view>, Profile::Row> rows_;
  double counted_ = 0;
};

}  // namespace rushlight
