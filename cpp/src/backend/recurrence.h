#pragma once

#include "backend/kernels.h"

namespace rushlight {

struct RecurrenceArgs {};
struct RecurrenceGradientArgs {};

}  // namespace rushlight
