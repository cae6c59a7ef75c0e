// A graph takes a flat list of tensors. Python's forward pass may take them nested in tuples, lists
// and dicts, with None here and there.
#pragma once

#include "bindings/support/bindings.h"
#include "rushlight/graph.h"

namespace rushlight::python {

/// What freeze() was given: one argument, or a tuple or list of them.
class Example {
 public:
  explicit Example(const py::object& given);

  /// The arguments, with these tensors in place of `inputs`.
  py::tuple with(Inputs others) const;
  /// For Graph::arguments.
  Value nesting() const;
  /// The numbers of the inputs in those arguments.
  std::vector<Index> inputs_in(const std::vector<Index>& arguments) const;

  /// If there is an entry for each argument, repeats it for each of that argument's tensors.
  template <class T>
  std::vector<T> for_each_input(const std::vector<T>& entries) const {
    if (entries.size() != arguments_.size()) return entries;
    std::vector<T> all;
    all.reserve(inputs.size());
    for (const Index argument : owners_) all.push_back(entries[argument]);
    return all;
  }

  std::vector<Tensor> inputs;

 private:
  Value numbered(py::handle object, Index depth);

  Value::List arguments_;
  std::vector<Index> owners_;  ///< the argument of each input
};

/// What stands for each of the graph's inputs. The arguments are nested as the example was, or
/// flat.
std::vector<py::object> flat_arguments(const Graph& graph, const py::args& arguments);

}  // namespace rushlight::python
