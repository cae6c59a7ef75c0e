// Kernel calls that are noted once, and run many times.
#pragma once

#include <functional>
#include <vector>

#include "backend/kernels.h"

namespace rushlight {

/// Points a planned buffer at the memory that it has in one run.
using Placer = std::function<void(Buffer&)>;

/// One call of a kernel, kept for later.
using Launch = std::function<void(const Kernels&, const Placer&)>;

/// These compute nothing. They add their calls to the list that this thread gave to note_in().
const Kernels& noting_kernels();
void note_in(std::vector<Launch>& launches);

}  // namespace rushlight
