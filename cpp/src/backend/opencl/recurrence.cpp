#include "backend/recurrence.h"

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

void recurrence(const RecurrenceArgs& /*args*/) {}
void recurrence_gradient(const RecurrenceGradientArgs& /*args*/) {}

}  // namespace rushlight::opencl
