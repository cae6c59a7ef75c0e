#pragma once

#include "backend/kernels.h"

namespace rushlight::cpu {

/// The same for every instruction set, since it is built on the standard library.
void sort(const SortArgs& args);

}  // namespace rushlight::cpu
