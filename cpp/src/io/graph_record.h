#pragma once

#include "io/archive.h"

namespace rushlight {

/// Adds the weights and the graph. A constant that has a weight's name is stored as that weight.
void add_graph(ArchiveWriter& writer, const Graph& graph, Named<Tensor> weights);

/// Fails if the archive has no graph, or one that Graph::check() refuses.
Graph read_graph(Archive& archive);

/// Graph::notes. A file may have them without a graph.
void add_notes(ArchiveWriter& writer, const Value& notes);
Value read_notes(Archive& archive);

}  // namespace rushlight
