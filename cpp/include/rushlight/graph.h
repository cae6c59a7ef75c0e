// A forward pass as data: what a model file stores, a frozen model runs, and ONNX export reads.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rushlight/preparation.h"
#include "rushlight/size_formula.h"

namespace rushlight {

class Op;
namespace nn {
class Module;
}

struct TensorType {
  DType dtype;
  Dims shape;
  friend bool operator==(const TensorType&, const TensorType&) = default;
};

/// A size of the inputs that may differ from run to run.
struct DynamicDim {
  struct Range {
    Index first, last;
  };

  std::string name;
  /// If there are any, it takes only these sizes. They rise.
  std::vector<Range> checked = {};
};

struct Graph {
  /// One value. Beside the ops of docs/file-format.md, `op` may be "input", "constant" or "result".
  struct Node {
    Record attributes_at(const Sizes& sizes) const;
    /// Null if that attribute is fixed.
    const std::vector<SizeFormula>* formulas_of(std::string_view attribute) const;

    std::string op;
    std::vector<Index> inputs;  ///< earlier nodes, or -1 for an absent operand
    Record attributes;
    /// For the attributes that follow the dynamic dimensions: a formula for each of their numbers.
    Named<std::vector<SizeFormula>> formulas = {};
    /// Runs in place of `op`. Only the private graph of a frozen model has these.
    std::shared_ptr<const Op> packed = nullptr;
  };

  /// Fails unless the graph can run, and is within the limits of a file. Computes nothing.
  void check() const;
  /// Of every node's value. Computes nothing.
  std::vector<TensorType> types(const Sizes& sizes) const;
  /// The inputs are the first nodes.
  Index input_count() const;
  /// The outputs that a caller gets: all but the state's.
  std::span<const Index> returned() const {
    return std::span(outputs).first(outputs.size() - state.size());
  }
  /// For each axis of that input, its place in `dims`, or -1.
  Dims dims_of(Index input) const;
  std::vector<std::string> dim_names() const;
  /// Whether the sizes are among the checked ones, and meet the conditions.
  bool takes(const Sizes& sizes) const;
  /// All that takes() asks for, such as "time <= 64".
  std::vector<std::string> requirements() const;
  /// The constants that have a name in the model's state_dict().
  Named<Tensor> weights() const;

  std::vector<Node> nodes;
  std::vector<Index> outputs;
  /// If the pass took its inputs nested, as in (x, (h, c)): its arguments, with each tensor
  /// replaced by its number. Only Python calls a model that way.
  Value arguments;
  /// What the forward pass returned, with each tensor replaced by its place in `outputs`.
  Value result;
  /// The inputs that a run updates in place. Their next values are the last of `outputs`.
  std::vector<Index> state;

  std::vector<DynamicDim> dims;  ///< the variables of the formulas
  std::vector<SizeFormula> conditions;
  /// The graph runs at these. Sizes of its values that agree at all of them agree everywhere.
  std::vector<Sizes> examples{Sizes()};

  std::vector<std::string> classes;  ///< their names, if known
  std::optional<Preparation> preparation;
  /// What training knew of the model, such as its "task": a dict, as in docs/file-format.md.
  Value notes = Value::Dict();
};

/// Returns a tensor, or lists and dicts of them.
using Forward = std::function<Value(Inputs)>;

/// The names of one input's dynamic dimensions, as in {{0, "batch"}, {1, "time"}}.
using DynamicDims = std::map<Index, std::string>;

struct TraceOptions {
  /// Is put in evaluation mode meanwhile, and gives the weights their names.
  nn::Module* module = nullptr;
  /// If false, the graph takes only the shapes of the example.
  bool dynamic_batch = true;
  /// Which dimension of each input is the batch; the first input needs one. By default it is the
  /// first dimension of the first input, and of any other that has the same size there.
  std::vector<std::optional<Index>> batch_dims = {};
  /// For each input, in place of those two. Equal names are equal sizes.
  std::vector<DynamicDims> dynamic_dims = {};
  /// If the pass has a dimension as a plain number, the graph takes only sizes at which it was
  /// checked. These take the place of the usual ones.
  std::map<std::string, std::vector<Index>> check_sizes = {};
  /// The inputs that the pass writes in place, and that the frozen model must update likewise.
  std::vector<Index> state = {};
  /// For a pass that returns its next state instead: which items of its result hold those tensors.
  /// The frozen model returns the other items or, if that is one, that alone.
  std::vector<Index> state_from = {};
};

/// Records a forward pass, with copies of the weights in the host's memory. It runs the pass
/// several times, and fails with the reason if one graph cannot stand for it.
Graph trace(const Forward& forward, Inputs example, const TraceOptions& options = {});
/// Without `dynamic_dims`, the first dimension is the batch.
Graph trace(nn::Module& module, const Tensor& example, const DynamicDims& dynamic_dims = {});

/// An op that a graph can hold, as the table in docs/file-format.md shows it.
struct GraphOp {
  std::string_view name, operands, attributes, remark;
  bool is_formula = false;  ///< element-wise, and so left to a paragraph of that page
};
std::vector<GraphOp> graph_ops();

}  // namespace rushlight
