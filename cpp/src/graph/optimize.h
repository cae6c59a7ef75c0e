#pragma once

#include "rushlight/graph.h"

namespace rushlight {

/// Checks the graph, computes what does not depend on the inputs, and fuses and packs its layers.
Graph optimized(Graph graph, Device device);

}  // namespace rushlight
