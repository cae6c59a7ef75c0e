#include "graph/evaluate.h"

#include "array/stand_in.h"
#include "autograd/watcher.h"
#include "graph/lifetimes.h"
#include "ops/catalog.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

class InNode final : public ErrorContext {
 public:
  explicit InNode(Index number) : number_(number) {}
  std::string place() const override { return text("node ", number_, " of the graph"); }

 private:
  Index number_;
};

class PlainEvaluation final : public Evaluation {
 public:
  explicit PlainEvaluation(Inputs inputs) : inputs_(inputs), device_(inputs[0].device()) {}

 private:
  Tensor input(Index number, const TensorType& /*type*/) override {
    return to(inputs_[number], device_);
  }
  Tensor constant(const Tensor& value) override { return to(value, device_); }

  Inputs inputs_;
  Device device_;
};

/// The value of a "result" node.
Tensor further_result(const Graph::Node& node, const std::vector<std::vector<Tensor>>& values) {
  const Index index = node.attributes.integer("index");
  if (node.inputs.size() != 1 || node.inputs[0] < 0 || index < 1 ||
      index >= std::ssize(values[node.inputs[0]]))
    fail(ErrorKind::Format, "result: needs one operand, whose op has a result number ", index);
  return values[node.inputs[0]][index];
}

}  // namespace

std::vector<Tensor> Evaluation::run(const Graph& graph, const Sizes& sizes, Device device) {
  const Watcher::Scope unwatched(nullptr);
  const NoGrad no_grad;
  const Lifetimes lifetimes(graph, true);
  std::vector<Results> values(graph.nodes.size());
  for (Index number = 0; number < std::ssize(graph.nodes); ++number) {
    const InNode context(number);
    values[number] = results_of(graph, number, sizes, device, values, lifetimes);
    // No alias sees a write in a graph, so none has to be copied for the sake of its strides.
    for (Tensor& value : values[number]) value = Tensor(physical(value.array()));
    observe(values[number][0]);
    for (const Index input : graph.nodes[number].inputs) {
      if (input >= 0 && lifetimes.last_use(input) == number) values[input].clear();
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Index output : graph.outputs) outputs.push_back(values[output][0]);
  return outputs;
}

Evaluation::Results Evaluation::results_of(const Graph& graph, Index number, const Sizes& sizes,
                                           Device device, const std::vector<Results>& values,
                                           const Lifetimes& lifetimes) {
  const Graph::Node& node = graph.nodes[number];
  if (node.op == "constant") return {constant(node.attributes.tensor("value"))};
  if (node.op == "result") return {further_result(node, values)};
  const Record attributes = node.attributes_at(sizes);
  if (node.op == "input") return {input(number, type_from(attributes))};
  std::vector<Tensor> operands;
  operands.reserve(node.inputs.size());
  for (const Index source : node.inputs)
    operands.push_back(source >= 0 ? values[source][0] : Tensor());
  if (node.packed != nullptr) return apply_op_for_all(node.packed, operands);
  const bool owns_first =
      lifetimes.owns_first(number, sizes, values) && may_overwrite(operands[0].array());
  return apply_named(node.op, attributes, operands, device, owns_first);
}

TensorType type_from(const Record& attributes) {
  return {dtype_from(attributes), Dims(attributes.integers("shape"))};
}

std::vector<Tensor> evaluate(const Graph& graph, Inputs inputs, const Sizes& sizes) {
  return PlainEvaluation(inputs).run(graph, sizes, inputs[0].device());
}

std::string describe_sizes(SizeFormula::Names names, const Sizes& sizes) {
  std::string list;
  for (int dim = 0; dim < sizes.size(); ++dim)
    list +=
        text(dim > 0 ? ", " : "", names[dim], names[dim] == "batch" ? " size " : " = ", sizes[dim]);
  return list;
}

void prune(Graph& graph) {
  const Lifetimes lifetimes(graph, false);
  std::vector<Index> renumbered(graph.nodes.size());
  std::vector<Graph::Node> kept;
  for (std::size_t number = 0; number < graph.nodes.size(); ++number) {
    if (lifetimes.last_use(static_cast<Index>(number)) < 0 && graph.nodes[number].op != "input")
      continue;
    renumbered[number] = std::ssize(kept);
    for (Index& input : kept.emplace_back(std::move(graph.nodes[number])).inputs) {
      if (input >= 0) input = renumbered[input];
    }
  }
  for (Index& output : graph.outputs) output = renumbered[output];
  graph.nodes = std::move(kept);
}

}  // namespace rushlight
