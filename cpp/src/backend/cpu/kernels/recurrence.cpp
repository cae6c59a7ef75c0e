#include "backend/recurrence.h"

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

void recurrence(const RecurrenceArgs& /*args*/) {}
void recurrence_gradient(const RecurrenceGradientArgs& /*args*/) {}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
