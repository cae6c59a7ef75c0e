#include "rushlight/graph.h"

#include <cmath>

#include "graph/limits.h"
#include "graph/program.h"
#include "ops/catalog.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// base + growth * batch, for two attributes of one type.
struct Grown {
  Index number(Index base, Index growth) const {
    Index result = 0;
    if (__builtin_mul_overflow(growth, batch, &result) ||
        __builtin_add_overflow(result, base, &result))
      fail(ErrorKind::Shape, "'", name, "' overflows at batch size ", batch);
    return result;
  }

  Field operator()(Index base, Index growth) const { return number(base, growth); }
  Field operator()(double base, double growth) const {
    return base + growth * static_cast<double>(batch);
  }
  Field operator()(const std::vector<Index>& base, const std::vector<Index>& growth) const {
    if (base.size() != growth.size()) reject();
    std::vector<Index> result;
    result.reserve(base.size());
    for (std::size_t i = 0; i < base.size(); ++i) result.push_back(number(base[i], growth[i]));
    return result;
  }
  Field operator()(const auto& /*base*/, const auto& /*growth*/) const { reject(); }

  [[noreturn]] void reject() const {
    fail(ErrorKind::Format, "the growth of '", name, "' does not match the attribute");
  }

  std::string_view name;
  Index batch;
};

void check_numbering(const Graph& graph) {
  const Index count = std::ssize(graph.nodes);
  if (count > kMostNodes)
    fail(ErrorKind::Format, "the graph has ", count, " nodes, and the limit is ", kMostNodes);
  const Index inputs = graph.input_count();
  if (inputs == 0 || graph.outputs.empty())
    fail(ErrorKind::Format, "the graph lacks an input or an output");
  for (Index number = 0; number < count; ++number) {
    const Graph::Node& node = graph.nodes[number];
    if ((node.op == "input" && number >= inputs) || node.packed != nullptr ||
        std::ranges::any_of(node.inputs,
                            [&](Index input) { return input < -1 || input >= number; })) {
      fail(ErrorKind::Format, "node ", number, " of the graph is out of order");
    }
  }
  if (std::ssize(graph.outputs) > kMostNodes ||
      std::ranges::any_of(graph.outputs,
                          [&](Index output) { return output < 0 || output >= count; }))
    fail(ErrorKind::Format, "an output of the graph is not one of its nodes");
  graph.result.map([&](const Value& leaf) {
    if (leaf.is<std::monostate>()) return leaf;
    if (const Index place = leaf.as<Index>("the graph's result");
        place < 0 || place >= std::ssize(graph.outputs))
      fail(ErrorKind::Format, "the graph's result names an output that it lacks");
    return leaf;
  });
}

void check_batch_dimensions(const Graph& graph) {
  if (graph.batch < 1 || graph.batch > kMostElements)
    fail(ErrorKind::Format, "the graph's batch size is ", graph.batch);
  for (Index input = 0; input < graph.input_count(); ++input) {
    if (graph.nodes[input].per_sample.entries().empty()) continue;
    const Dims base(graph.nodes[input].attributes.integers("shape"));
    const Dims growth(graph.nodes[input].per_sample.integers("shape"));
    const int dim = graph.batch_dim(input);
    if (graph.batch_dim(0) < 0 || dim < 0 || growth != Dims::filled(base.size(), 0).with(dim, 1) ||
        base[dim] != 0)
      fail(ErrorKind::Format, "the batch is not one dimension of input ", input);
  }
}

/// One number for each channel of ([N,] C, H, W).
Tensor per_channel(const std::vector<double>& values, Device device) {
  return to(tensor({std::ssize(values), 1, 1}, values, device), DType::Float32);
}

}  // namespace

void Preparation::check(std::optional<Index> channels) const {
  for (const std::vector<double>* values : {&mean, &deviation}) {
    if (values->size() != 1 &&
        (values->empty() || std::ssize(*values) != channels.value_or(std::ssize(*values)))) {
      fail(ErrorKind::Value,
           "preparation: the mean and std need one value, or one for each channel, but one has ",
           values->size());
    }
    if (!std::ranges::all_of(*values, [&](double value) {
          return std::isfinite(value) && (values == &mean || value > 0);
        }))
      fail(ErrorKind::Value, "preparation: the mean must be finite, and the std positive");
  }
  if (resize != "stretch" && resize != "crop")
    fail(ErrorKind::Value, "preparation: resize must be 'stretch' or 'crop', but got '", resize,
         "'");
}

Tensor Preparation::operator()(const Tensor& pixels) const {
  if (pixels.rank() < 3 || (pixels.dtype() != DType::UInt8 && pixels.dtype() != DType::Float32)) {
    fail(ErrorKind::DType,
         "preparation: pixels must be ([N,] C, H, W) of uint8 or float32, but are ", pixels.dtype(),
         " of shape ", pixels.shape());
  }
  check(pixels.size(-3));
  Tensor unit = pixels.dtype() == DType::UInt8 ? pixels / 255.0 : pixels;
  if (mean == Preparation().mean && deviation == Preparation().deviation) return unit;
  return div_(unit - per_channel(mean, pixels.device()), per_channel(deviation, pixels.device()));
}

Record Graph::Node::attributes_at(Index batch_size) const {
  Record at_size = attributes;
  for (const auto& [name, growth] : per_sample.entries()) {
    const Grown grown{name, batch_size};
    const Field* base = attributes.find(name);
    if (base == nullptr) grown.reject();
    at_size.set(name, std::visit(grown, *base, growth));
  }
  return at_size;
}

void Graph::check() const {
  check_numbering(*this);
  check_batch_dimensions(*this);
  const Program program(*this, batch, Program::Limits::Enforced);
  if (preparation) {
    const Dims& shape = program.inputs()[0].shape;
    if (shape.size() < 3)
      fail(ErrorKind::Shape,
           "preparation: the input must be pictures, ([N,] C, H, W), but has shape ", shape);
    preparation->check(shape[shape.size() - 3]);
  }
}

std::vector<TensorType> Graph::types(Index batch_size) const {
  return Program(*this, batch_size).types();
}

Index Graph::input_count() const {
  return std::ranges::find_if(nodes, [](const Node& node) { return node.op != "input"; }) -
         nodes.begin();
}

int Graph::batch_dim(Index input) const {
  const auto* growth = std::get_if<std::vector<Index>>(nodes[input].per_sample.find("shape"));
  if (growth == nullptr) return -1;
  const auto found = std::ranges::find(*growth, 1);
  return found != growth->end() ? static_cast<int>(found - growth->begin()) : -1;
}

Named<Tensor> Graph::weights() const {
  Named<Tensor> named;
  for (const Node& node : nodes) {
    if (node.op == "constant" && node.attributes.find("name") != nullptr)
      named.emplace_back(node.attributes.string("name"), node.attributes.tensor("value"));
  }
  return named;
}

std::vector<GraphOp> graph_ops() {
  std::vector<GraphOp> ops;
  for (const CatalogEntry& entry : catalog())
    ops.push_back({entry.name, entry.operands, entry.attributes, entry.remark});
  return ops;
}

}  // namespace rushlight
