#pragma once

#include <pybind11/typing.h>

#include "bindings/support/bindings.h"
#include "rushlight/nn/module.h"

namespace rushlight::python {

/// A graph, and the model that runs it. Python keeps both, so that it can save and export.
struct Frozen {
  Frozen(Graph plain, Device device) : graph(std::move(plain)), model(graph, device) {}
  Graph graph;
  FrozenModel model;
};

using Classes = std::optional<py::typing::Iterable<py::object>>;

using BatchDims = std::optional<std::vector<std::optional<Index>>>;

/// One dict for all inputs, or an entry for each.
using DynamicDimsByInput =
    std::optional<std::variant<DynamicDims, std::vector<std::optional<DynamicDims>>>>;
using CheckSizes = std::optional<std::map<std::string, std::vector<Index>>>;
/// The arguments that the pass writes in place, or the item of its result that follows each.
using StateArguments = std::optional<std::variant<std::vector<Index>, std::map<Index, Index>>>;

/// The keywords of `freeze`. Classes and a preparation that are not given come from the model's
/// attributes of those names.
struct FreezeOptions {
  Classes classes;
  std::optional<Preparation> preparation;
  bool dynamic_batch;
  BatchDims batch_dims;
  DynamicDimsByInput dynamic_dims;
  CheckSizes check_sizes;
  StateArguments state;
};

/// Binds function(options, arguments...), with those keywords after `extra`.
template <class Scope, class Result, class... Arguments, class... Extra>
void def_freezing(Scope& scope, const char* name,
                  Result (*function)(const FreezeOptions&, Arguments...), const Extra&... extra) {
  scope.def(
      name,
      [function](Arguments... arguments, Classes classes, std::optional<Preparation> preparation,
                 bool dynamic_batch, BatchDims batch_dims, DynamicDimsByInput dynamic_dims,
                 CheckSizes check_sizes, StateArguments state) {
        return function(
            {std::move(classes), std::move(preparation), dynamic_batch, std::move(batch_dims),
             std::move(dynamic_dims), std::move(check_sizes), std::move(state)},
            arguments...);
      },
      extra..., py::kw_only(), "classes"_a = py::none(), "preparation"_a = py::none(),
      "dynamic_batch"_a = true, "batch_dims"_a = py::none(), "dynamic_dims"_a = py::none(),
      "check_sizes"_a = py::none(), "state"_a = py::none());
}

/// Traces a module, one's method, or any callable. `example` is one argument, or a tuple or list
/// of them.
Graph graph_of(const py::object& model, const py::object& example, const FreezeOptions& options);

/// `file` is a path or a binary file object, and `role` is its parameter's name.
void write_to(const py::object& file, const std::function<void(const Destination&)>& write,
              std::string_view role = "path");

void save_module(const FreezeOptions& options, const py::object& module, const py::object& file,
                 const py::object& example);
nn::SkippedKeys load_module(const nn::Module& module, const py::object& file, bool strict);

}  // namespace rushlight::python
