// A graph's sizes as version 1 of the format has them: there is at most the batch, and an attribute
// that follows it is `attribute + per_sample * batch`.
#pragma once

#include "rushlight/graph.h"

namespace rushlight {

/// Whether that says all about the graph's sizes.
bool has_only_batch_lines(const Graph& graph);

struct BatchLines {
  Record attributes, per_sample;
};

/// Of a node of such a graph.
BatchLines batch_lines_of(const Graph::Node& node);

/// Gives a graph its dimensions and formulas, from each node's `per_sample`.
void set_batch_lines(Graph& graph, const std::vector<Record>& per_sample, Index batch);

}  // namespace rushlight
