#pragma once

#include <pybind11/typing.h>

#include "bindings.h"
#include "rushlight/nn/module.h"

namespace rushlight::python {

/// A graph, and the model that runs it. Python keeps both, so that it can save and export.
struct Frozen {
  explicit Frozen(Graph plain) : graph(std::move(plain)), model(graph) {}
  Graph graph;
  FrozenModel model;
};

using Classes = std::optional<py::typing::Iterable<py::object>>;

/// Traces a module or any callable. `example` is one input, or a tuple or list of them. Classes and
/// a preparation that are not given come from the model's attributes of those names.
Graph graph_of(const py::object& model, const py::object& example, const Classes& classes,
               std::optional<Preparation> preparation, bool dynamic_batch);

/// `file` is a path or a binary file object.
void write_to(const py::object& file, const std::function<void(const Destination&)>& write);

void save_module(const py::object& module, const py::object& file, const py::object& example,
                 const Classes& classes, std::optional<Preparation> preparation,
                 bool dynamic_batch);
nn::SkippedKeys load_module(const nn::Module& module, const py::object& file, bool strict);

}  // namespace rushlight::python
