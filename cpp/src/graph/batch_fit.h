#pragma once

#include <array>

#include "rushlight/graph.h"

namespace rushlight {

/// One graph for any batch size, from recordings at three. A size is a plain integer, so only this
/// comparison tells the batch from a constant: two recordings give each attribute's growth, and the
/// third must agree. Fails with the reason if they differ in any other way.
Graph fit_batch(const std::array<Graph, 3>& recordings);

}  // namespace rushlight
