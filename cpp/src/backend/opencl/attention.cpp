#include "backend/attention.h"

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

void attention(const AttentionArgs& /*args*/) {}
void attention_gradient(const AttentionGradientArgs& /*args*/) {}

}  // namespace rushlight::opencl
