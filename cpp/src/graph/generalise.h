#pragma once

#include "graph/forward_pass.h"

namespace rushlight {

/// The pass's graph for all the sizes at which it is known to be right. Fails with the reason if a
/// dynamic dimension would have just one size, or if the example's sizes would be left out.
Graph generalised(ForwardPass& pass, const TraceOptions& options);

}  // namespace rushlight
