#pragma once

#include "backend/kernels.h"

namespace rushlight {

struct AttentionArgs {};
struct AttentionGradientArgs {};

}  // namespace rushlight
