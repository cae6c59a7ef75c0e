#pragma once

#include "rushlight/graph.h"
#include "rushlight/size_watch.h"

namespace rushlight {

/// One run of a forward pass: its ops at those sizes, and what it did with the sizes that it read.
struct CapturedPass {
  /// What a variable of the notes stands for.
  struct Read {
    /// In place of an axis: the node's values, which follow every size that went into it.
    static constexpr int kValues = -1;
    friend bool operator==(const Read&, const Read&) = default;

    Index node;
    int axis;
  };

  struct Note {
    SizeUse use;
    SizeFormula formula;
  };

  Sizes sizes;
  /// It keeps the nodes that were read. A slice has its bounds among its attributes: see below.
  Graph graph;
  std::vector<Read> reads;
  std::vector<Note> notes;
};

// The attributes that a "narrow" or an "overwrite" has from a slice, until its graph is finished.
inline constexpr std::string_view kSliceStart = "slice_start", kSliceStop = "slice_stop";
/// Text that differs between runs in which other bounds were clamped, or counted from the end.
inline constexpr std::string_view kSliceCase = "slice_case";

inline bool is_slice(const Graph::Node& node) {
  return node.attributes.find(kSliceCase) != nullptr;
}

/// Whether they have the same ops on the same operands, whatever their attributes.
bool have_same_steps(const Graph& a, const Graph& b);
/// Whether they also read the same sizes, and every comparison of those came out the same.
bool take_same_path(const CapturedPass& a, const CapturedPass& b);
/// Whether they differ at most in the views between their other ops.
bool do_same_work(const Graph& a, const Graph& b);

bool is_same_field(const Field& a, const Field* b);

}  // namespace rushlight
