#pragma once

#include "bindings/support/record.h"
#include "rushlight/optim/optimizer.h"

namespace rushlight::python {

/// Gives an optimizer its parameters: an iterable of tensors, or of dicts that describe groups.
void add_groups(optim::Optimizer& optimizer, const py::object& params);

}  // namespace rushlight::python
