#pragma once

#include <deque>

#include "graph/launch.h"
#include "rushlight/graph.h"

namespace rushlight {

/// A graph at one set of sizes, as a list of kernel calls. Its ops run once, on a stand-in device
/// that notes their calls and takes no memory. A run then has no checks, shapes or tensors left.
class Program {
 public:
  enum class Limits : std::uint8_t { Ignored, Enforced };

  /// The graph must outlive the program.
  Program(const Graph& graph, const Sizes& sizes, Limits limits = Limits::Ignored);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Of every node.
  const std::vector<TensorType>& types() const { return types_; }
  std::span<const TensorType> inputs() const { return std::span(types_).first(input_count_); }
  std::span<const TensorType> outputs() const { return outputs_; }

  /// `ports` are the inputs and then the outputs, all row-major.
  void run(const Buffer* ports, Device device) const;

 private:
  class Planner;

  /// A piece of the stand-in device's memory. Its address is its handle in the calls.
  struct Block {
    Index bytes;
    Index port = -1;
    void* constant = nullptr;
    Index slot = -1;  ///< for a temporary, which shares it with others that live at other times
  };

  std::deque<Block> blocks_;
  std::vector<Launch> launches_;
  std::vector<std::string_view> ops_;  ///< that each launch belongs to
  std::vector<Index> slot_bytes_;
  std::vector<TensorType> types_, outputs_;
  Index input_count_;
};

}  // namespace rushlight
