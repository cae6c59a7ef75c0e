// Runs ops for the shapes of their results alone, at a cost that does not grow with the sizes.
#pragma once

#include "rushlight/op.h"

namespace rushlight {

/// A device that takes no memory, and whose kernels do nothing.
Device hollow_device();

/// Tensors of the same types and strides on that device.
std::vector<Tensor> hollow(Inputs tensors);

/// A tensor on `device` like that dense result of an op. Its memory is never touched.
Tensor uninitialised_like(const Tensor& result, Device device);

}  // namespace rushlight
