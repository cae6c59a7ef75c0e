#pragma once

#include "bindings/support/bindings.h"
#include "rushlight/record.h"

namespace rushlight::python {

/// Binds Record as a mutable mapping.
void bind_record(py::module_& module);

py::object to_python(const Field& field);
/// What C++ has no use for is held as it is. `name` tells which lists C++ must read.
Field to_field(std::string_view name, py::handle value);

py::dict to_dict(const Record& record);
Record to_record(py::handle mapping);

}  // namespace rushlight::python
