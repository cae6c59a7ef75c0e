#include "graph/optimize.h"

#include <cmath>
#include <map>

#include "array/stand_in.h"
#include "autograd/watcher.h"
#include "graph/evaluate.h"
#include "ops/catalog.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/packed.h"
#include "ops/recurrence.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

using Node = Graph::Node;

Index bytes_of(const TensorType& type) { return type.shape.product() * size_of(type.dtype); }
Node constant_node(const Tensor& value) { return {"constant", {}, {{"value", value}}}; }
bool follows_sizes(const Node& node) { return !node.formulas.empty(); }

/// Undefined unless that node is a constant.
Tensor constant_at(const Graph& graph, Index number) {
  return number >= 0 && graph.nodes[number].op == "constant"
             ? graph.nodes[number].attributes.tensor("value")
             : Tensor();
}

bool has_constant_operands(const Graph& graph, std::span<const Index> operands) {
  return std::ranges::all_of(
      operands, [&](Index input) { return input < 0 || graph.nodes[input].op == "constant"; });
}

/// What may be computed ahead. A small file cannot make loading take much memory: what does not fit
/// is left for the runs.
class Budget {
 public:
  explicit Budget(const Graph& graph) {
    for (Index number = 0; number < std::ssize(graph.nodes); ++number) {
      if (const Tensor value = constant_at(graph, number); value.defined())
        bytes_ += kBytesPerStoredByte * bytes_of({value.dtype(), value.shape()});
    }
  }

  bool grants(Index bytes) {
    if (bytes > bytes_) return false;
    bytes_ -= bytes;
    return true;
  }

 private:
  static constexpr Index kBytesPerStoredByte = 8;
  Index bytes_ = Index{16} << 20;
};

void fold_constants(Graph& graph, Budget& budget) {
  const std::vector<TensorType> types = graph.types(graph.examples[0]);
  for (Index number = graph.input_count(); number < std::ssize(graph.nodes); ++number) {
    Node& node = graph.nodes[number];
    const CatalogEntry* entry = find_in_catalog(node.op);
    if (entry == nullptr || entry->traits.is_costly || entry->result_count > 1 ||
        follows_sizes(node) || !has_constant_operands(graph, node.inputs) ||
        !budget.grants(bytes_of(types[number]))) {
      continue;
    }
    std::vector<Tensor> operands;
    operands.reserve(node.inputs.size());
    for (const Index input : node.inputs) operands.push_back(constant_at(graph, input));
    node = constant_node(apply_named(node.op, node.attributes, operands, Device())[0]);
  }
  prune(graph);
}

/// A product with constant weights, and the nodes after it that it computes too.
struct Chain {
  Index layer, last;
  Tensor weight;  ///< as "linear" or the convolution takes it
  int channel_axis;
  std::vector<double> scale, shift;  ///< of each channel
  Index reshape = -1;                ///< a node on the way, which only appends dimensions of size 1
  Index addend = -1;
  Activation activation = {};
};

using Types = std::vector<TensorType>;

std::vector<Types> types_at_examples(const Graph& graph) {
  std::vector<Types> all;
  all.reserve(graph.examples.size());
  for (const Sizes& sizes : graph.examples) all.push_back(graph.types(sizes));
  return all;
}

class Fuser {
 public:
  Fuser(const Graph& graph, Budget& budget, Device device)
      : old_(graph),
        budget_(budget),
        device_(device),
        all_types_(types_at_examples(graph)),
        types_(all_types_[0]),
        sole_user_(graph.nodes.size(), kNobody),
        absorbed_(graph.nodes.size()),
        renumbered_(graph.nodes.size()) {
    const auto use = [&](Index value, Index user) {
      if (value >= 0) sole_user_[value] = sole_user_[value] == kNobody ? user : kSeveral;
    };
    for (Index number = 0; number < std::ssize(graph.nodes); ++number) {
      for (const Index input : graph.nodes[number].inputs) use(input, number);
    }
    for (const Index output : graph.outputs) use(output, kSeveral);
  }

  Graph fused() && {
    // A chain is computed at its last node, since its addend may come after its first.
    std::map<Index, Chain> chains;
    for (Index number = 0; number < std::ssize(old_.nodes); ++number) {
      if (std::optional<Chain> chain = chain_from(number)) {
        const Index last = chain->last;
        chains.emplace(last, *std::move(chain));
      }
      if (const auto chain = chains.extract(number)) {
        renumbered_[number] = emit_chain(chain.mapped());
      } else if (!absorbed_[number]) {
        emit_plain(number);
      }
    }
    Graph result = old_;
    result.nodes = std::move(nodes_);
    for (Index& output : result.outputs) output = renumbered_[output];
    prune(result);
    return result;
  }

 private:
  static constexpr Index kNobody = -1, kSeveral = -2;

  bool have_same_type(Index a, Index b) const {
    return std::ranges::all_of(all_types_,
                               [&](const Types& types) { return types[a] == types[b]; });
  }
  /// Whether that value's axes from `first` to before `last` have one size each.
  bool is_fixed(Index value, int first, int last) const {
    return std::ranges::all_of(all_types_, [&](const Types& types) {
      return types[value].shape.size() == types_[value].shape.size() &&
             types[value].shape.slice(first, last) == types_[value].shape.slice(first, last);
    });
  }
  bool has_fixed_images(const Chain& chain) const {
    const Index input = old_.nodes[chain.layer].inputs[0];
    return is_fixed(input, chain.channel_axis, types_[input].shape.size());
  }
  Index operand(const Node& node, std::size_t place) const {
    return place < node.inputs.size() ? node.inputs[place] : -1;
  }

  /// The one node that takes this value, if another may compute it instead.
  const Node* follower_of(Index value) const {
    const Index user = sole_user_[value];
    return user >= 0 && !absorbed_[user] && !follows_sizes(old_.nodes[user]) ? &old_.nodes[user]
                                                                             : nullptr;
  }

  /// A constant's values, or `absent`, for that many channels.
  std::vector<double> channel_values(Index number, Index channels, double absent) const {
    if (number < 0) return std::vector(channels, absent);
    return expand(flatten(constant_at(old_, number)), {channels}).to_vector<double>();
  }

  std::optional<Chain> chain_from(Index number) {
    const Node& node = old_.nodes[number];
    const bool is_convolution = traits_of(node.op).convolves;
    if ((!is_convolution && node.op != "linear" && node.op != "matmul") || follows_sizes(node) ||
        !has_constant_operands(old_, std::span(node.inputs).subspan(1))) {
      return std::nullopt;
    }
    if (types_[number].dtype != DType::Float32) return std::nullopt;  // no other is packed
    Tensor weight = constant_at(old_, node.inputs[1]);
    if (weight.numel() == 0 || (!is_convolution && weight.rank() != 2)) return std::nullopt;
    if (node.op == "matmul") weight = transpose(weight, 0, 1);
    const Dims& input = types_[node.inputs[0]].shape;
    const int axis = input.size() + 1 - weight.rank();
    if (!is_fixed(node.inputs[0], axis, axis + 1)) return std::nullopt;

    const Index channels = types_[number].shape[axis];
    Chain chain{number, number, weight, axis, {}, {}};
    const Index packed_bytes =
        layer_for(chain)->packed_size(weight.array()) * size_of(DType::Float32);
    if (!packed_weights_.contains(packing_key(chain)) && !budget_.grants(packed_bytes))
      return std::nullopt;
    if (!budget_.grants(channels * size_of(DType::Float32))) return std::nullopt;
    chain.scale.assign(channels, 1);
    chain.shift = channel_values(operand(node, 2), channels, 0);
    absorbed_[number] = true;
    while (!chain.activation.applies && extend(chain))
      absorbed_[chain.last = sole_user_[chain.last]] = true;
    return chain;
  }

  bool extend(Chain& chain) {
    const Index user = sole_user_[chain.last];
    if (user >= 0 && old_.nodes[user].op == "reshape") return extend_by_reshape(chain, user);
    const Node* node = follower_of(chain.last);
    if (node == nullptr || !have_same_type(user, chain.last)) return false;
    if (const auto activation = activation_from(node->op, node->attributes)) {
      chain.activation = *activation;
      return true;
    }
    if (chain.addend >= 0) return false;
    if (node->op == "batch_norm") return extend_by_norm(chain, *node);
    if (node->op != "add" && node->op != "sub" && node->op != "mul" && node->op != "div")
      return false;
    const bool comes_first = node->inputs[0] == chain.last;
    if (!comes_first && node->op != "add" && node->op != "mul") return false;
    const Index other = node->inputs[comes_first ? 1 : 0];
    if (is_per_channel(other, chain)) return extend_by_arithmetic(chain, node->op, other);
    if (node->op != "add" || chain.reshape >= 0 || !have_same_type(other, chain.last)) return false;
    chain.addend = other;
    return true;
  }

  bool extend_by_reshape(Chain& chain, Index user) const {
    const auto appends_ones = [&](const Types& types) {
      const Dims& before = types[chain.last].shape;
      const Dims& after = types[user].shape;
      return after.size() > before.size() && after.slice(0, before.size()) == before;
    };
    if (!std::ranges::all_of(all_types_, appends_ones)) return false;
    chain.reshape = user;
    return true;
  }

  bool is_per_channel(Index number, const Chain& chain) const {
    const Tensor value = constant_at(old_, number);
    if (!value.defined()) return false;
    const int axis = chain.channel_axis - (types_[chain.last].shape.size() - value.rank());
    return value.numel() == 1 || (axis >= 0 && value.numel() == value.size(axis));
  }

  bool extend_by_arithmetic(Chain& chain, std::string_view op, Index constant) {
    const Index channels = std::ssize(chain.scale);
    std::vector<double> values = channel_values(constant, channels, 0);
    for (double& value : values) value = op == "sub" ? -value : op == "div" ? 1 / value : value;
    return op == "add" || op == "sub" ? apply_affine(chain, std::vector(channels, 1.0), values)
                                      : apply_affine(chain, values, std::vector(channels, 0.0));
  }

  bool extend_by_norm(Chain& chain, const Node& norm) {
    if (chain.channel_axis != 1 || norm.attributes.flag("training") ||
        !has_constant_operands(old_, std::span(norm.inputs).subspan(1))) {
      return false;
    }
    const Index channels = std::ssize(chain.scale);
    std::vector<double> scale = channel_values(operand(norm, 1), channels, 1);
    std::vector<double> shift = channel_values(operand(norm, 2), channels, 0);
    const std::vector<double> mean = channel_values(operand(norm, 3), channels, 0);
    const std::vector<double> variance = channel_values(operand(norm, 4), channels, 1);
    for (Index c = 0; c < channels; ++c) {
      scale[c] /= std::sqrt(variance[c] + norm.attributes.number("eps"));
      shift[c] -= mean[c] * scale[c];
    }
    if (!apply_affine(chain, scale, shift)) return false;
    if (const auto slope = static_cast<float>(norm.attributes.number("slope")); slope != 1)
      chain.activation = {true, slope == 0 ? Formula::relu : Formula::leaky_relu, slope, 0};
    return true;
  }

  /// Follows the chain by x * scale + shift, unless that could overflow or spoil a shared weight.
  bool apply_affine(Chain& chain, const std::vector<double>& scale,
                    const std::vector<double>& shift) {
    constexpr double kLargestScale = 1e12;
    const bool is_shared = sole_user_[old_.nodes[chain.layer].inputs[1]] == kSeveral;
    for (std::size_t c = 0; c < scale.size(); ++c) {
      if (!(std::abs(chain.scale[c] * scale[c]) < kLargestScale) || !std::isfinite(shift[c]) ||
          (is_shared && scale[c] != 1))
        return false;
    }
    if (!budget_.grants(std::ssize(scale) * size_of(DType::Float32))) return false;
    for (std::size_t c = 0; c < scale.size(); ++c) {
      chain.scale[c] *= scale[c];
      chain.shift[c] = chain.shift[c] * scale[c] + shift[c];
    }
    return true;
  }

  std::shared_ptr<const PackedLayer> layer_for(const Chain& chain) const {
    const Node& node = old_.nodes[chain.layer];
    if (chain.weight.rank() == 2) return packed_linear(chain.weight.shape(), chain.activation);
    return packed_convolution(node.op, conv_options_from(node.attributes),
                              types_[node.inputs[0]].shape, chain.weight.shape(), chain.activation,
                              !has_fixed_images(chain));
  }

  /// Equal for the layers that can share a packed weight.
  std::string packing_key(const Chain& chain) const {
    const Node& node = old_.nodes[chain.layer];
    return text(node.inputs[1], node.op, node.attributes, has_fixed_images(chain),
                chain.weight.rank() > 2 ? types_[node.inputs[0]].shape : Dims());
  }

  Tensor scaled_weight(const Chain& chain) const {
    if (std::ranges::all_of(chain.scale, [](double scale) { return scale == 1; }))
      return chain.weight;
    const Node& node = old_.nodes[chain.layer];
    const Dims& shape = chain.weight.shape();
    const Tensor scale = floats(chain.scale);
    if (node.op != "conv_transpose2d")
      return reshape(reshape(chain.weight, {shape[0], -1}) * unsqueeze(scale, 1), shape);
    const Index groups = node.attributes.integer("groups");
    return reshape(reshape(chain.weight, {groups, shape[0] / groups, shape[1], -1}) *
                       reshape(scale, {groups, 1, -1, 1}),
                   shape);
  }

  static Tensor floats(const std::vector<double>& values) {
    return to(tensor({std::ssize(values)}, values), DType::Float32);
  }

  Index emit(Node node) {
    nodes_.push_back(std::move(node));
    return std::ssize(nodes_) - 1;
  }

  Index emit_chain(const Chain& chain) {
    const Node& node = old_.nodes[chain.layer];
    const std::shared_ptr<const PackedLayer> layer = layer_for(chain);
    const auto [weight, is_new] = packed_weights_.try_emplace(packing_key(chain));
    if (is_new)
      weight->second =
          emit(constant_node(Tensor(layer->pack(to(scaled_weight(chain), device_).array()))));
    const Index bias = emit(constant_node(floats(chain.shift)));
    const Index addend = chain.addend >= 0 ? renumbered_[chain.addend] : -1;
    const Index result =
        emit({node.op, {renumbered_[node.inputs[0]], weight->second, bias, addend}, {}, {}, layer});
    if (chain.reshape < 0) return result;
    Node reshaping = old_.nodes[chain.reshape];
    reshaping.inputs = {result};
    return emit(std::move(reshaping));
  }

  /// Has `node`, the new form of a recurrence, take its matrices packed, if they are constants.
  void pack_recurrence(const Node& old, Node& node) {
    if (!has_constant_operands(old_, std::span(old.inputs).subspan(recurrent::kFirstWeight)))
      return;
    std::vector<Tensor> operands;
    std::vector<Index> inputs = node.inputs;
    operands.reserve(old.inputs.size());
    for (const Index input : old.inputs) operands.push_back(constant_at(old_, input));
    for (std::size_t place = recurrent::kFirstWeight; place < operands.size(); ++place) {
      const Tensor& weight = operands[place];
      if (!weight.defined() || weight.rank() != 2) continue;
      const std::string key = text(old.inputs[place], old.op);
      if (!packed_weights_.contains(key)) {
        const std::shared_ptr<const PackedLayer> layer = packed_linear(weight.shape(), {});
        if (!budget_.grants(layer->packed_size(weight.array()) * size_of(DType::Float32))) return;
        packed_weights_[key] =
            emit(constant_node(Tensor(layer->pack(to(weight, device_).array()))));
      }
      inputs[place] = packed_weights_[key];
    }
    node.inputs = std::move(inputs);
    node.packed = packed_recurrence(old.attributes, operands);
  }

  /// A norm can apply a rectifier that follows it.
  void emit_plain(Index number) {
    Node node = old_.nodes[number];
    for (Index& input : node.inputs) input = input >= 0 ? renumbered_[input] : -1;
    if (node.op == "recurrence") pack_recurrence(old_.nodes[number], node);
    const Node* next = follower_of(number);
    const bool rectifies =
        traits_of(node.op).rectifies && !follows_sizes(node) &&
        node.attributes.number("slope") == 1 && next != nullptr &&
        (next->op == "relu" || (next->op == "leaky_relu" && next->attributes.find("p") != nullptr));
    if (rectifies)
      node.attributes.set("slope", next->op == "relu" ? 0 : next->attributes.number("p"));
    renumbered_[number] = emit(std::move(node));
    if (!rectifies) return;
    absorbed_[sole_user_[number]] = true;
    renumbered_[sole_user_[number]] = renumbered_[number];
  }

  const Graph& old_;
  Budget& budget_;
  Device device_;
  std::vector<Types> all_types_;  ///< at each example
  const Types& types_;            ///< at the first
  std::vector<Index> sole_user_;
  std::vector<bool> absorbed_;
  std::vector<Index> renumbered_;
  std::vector<Node> nodes_;
  std::map<std::string, Index> packed_weights_;
};

}  // namespace

Graph optimized(Graph graph, Device device) {
  const Watcher::Scope unwatched(nullptr);
  const NoGrad no_grad;
  graph.check();
  prune(graph);
  Budget budget(graph);
  fold_constants(graph, budget);
  Graph result = Fuser(graph, budget, device).fused();
  for (Graph::Node& node : result.nodes) {
    if (node.op == "constant")
      node.attributes.set("value",
                          Tensor(physical(to(node.attributes.tensor("value"), device).array())));
  }
  return result;
}

}  // namespace rushlight
