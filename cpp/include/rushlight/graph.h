// A forward pass as data: what a model file stores, a frozen model runs, and ONNX export reads.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rushlight/value.h"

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

/// How pictures become a model's input: fitted to its size, then (byte / 255 - mean) / deviation.
struct Preparation {
  /// Fails unless the values make sense for that many channels.
  void check(std::optional<Index> channels = {}) const;
  /// The arithmetic, on ([N,] C, H, W) of bytes, or of floats from 0 to 1.
  Tensor operator()(const Tensor& pixels) const;

  std::vector<double> mean{0}, deviation{1};  ///< one for all channels, or one for each
  std::string resize = "stretch";  ///< or "crop": keep the proportions, and the picture's centre
};

struct Graph {
  /// One value. Beside the ops of docs/file-format.md, `op` may be "input", "constant" or "result".
  struct Node {
    Record attributes_at(Index batch) const;

    std::string op;
    std::vector<Index> inputs;  ///< earlier nodes, or -1 for an absent operand
    Record attributes;
    /// For the attributes that follow the batch size, how much each grows with every sample.
    Record per_sample = {};
    /// Runs in place of `op`. Only the private graph of a frozen model has these.
    std::shared_ptr<const Op> packed = nullptr;
  };

  /// Fails unless the graph can run, and is within the limits of a file. Computes nothing.
  void check() const;
  /// Of every node's value. Computes nothing.
  std::vector<TensorType> types(Index batch_size) const;
  /// The inputs are the first nodes.
  Index input_count() const;
  /// Which dimension of that input is the batch, or -1.
  int batch_dim(Index input) const;
  /// The constants that have a name in the model's state_dict().
  Named<Tensor> weights() const;

  std::vector<Node> nodes;
  std::vector<Index> outputs;
  /// What the forward pass returned, with each tensor replaced by its place in `outputs`.
  Value result;
  Index batch = 1;  ///< a batch size at which the graph is known to run

  std::vector<std::string> classes;  ///< their names, if known
  std::optional<Preparation> preparation;
  /// What training knew of the model, such as its "task": a dict, as in docs/file-format.md.
  Value notes = Value::Dict();
};

/// Returns a tensor, or lists and dicts of them.
using Forward = std::function<Value(Inputs)>;

struct TraceOptions {
  /// Is put in evaluation mode meanwhile, and gives the weights their names.
  nn::Module* module = nullptr;
  /// If false, the graph takes only the shapes of the example.
  bool dynamic_batch = true;
  /// Which dimension of each input is the batch; the first input needs one. By default it is the
  /// first dimension of the first input, and of any other that has the same size there.
  std::vector<std::optional<Index>> batch_dims = {};
};

/// Records a forward pass, with copies of the weights in the host's memory. It runs the pass
/// several times, and fails with the reason if one graph cannot stand for it.
Graph trace(const Forward& forward, Inputs example, const TraceOptions& options = {});
Graph trace(nn::Module& module, const Tensor& example);

/// An op that a graph can hold, as the table in docs/file-format.md shows it.
struct GraphOp {
  std::string_view name, operands, attributes, remark;
};
std::vector<GraphOp> graph_ops();

}  // namespace rushlight
