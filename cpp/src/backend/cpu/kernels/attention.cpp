#include "backend/attention.h"

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

void attention(const AttentionArgs& /*args*/) {}
void attention_gradient(const AttentionGradientArgs& /*args*/) {}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
