#include "rushlight/graph.h"

#include <set>

#include "graph/evaluate.h"
#include "graph/limits.h"
#include "graph/program.h"
#include "ops/catalog.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

/// What the formulas give, in the type of the attribute that they stand for.
Field field_at(const std::vector<SizeFormula>& formulas, const Field* kind, const Sizes& sizes) {
  const bool has_real = std::ranges::any_of(formulas, &SizeFormula::is_real);
  if (std::get_if<double>(kind) != nullptr && formulas.size() == 1)
    return formulas[0].at(sizes).real();
  if (std::get_if<Index>(kind) != nullptr && formulas.size() == 1 && !has_real)
    return formulas[0].at(sizes).integer();
  const auto* list = std::get_if<std::vector<Index>>(kind);
  if (list == nullptr || list->size() != formulas.size() || has_real)
    fail(ErrorKind::Format, "the formulas of an attribute do not match it");
  std::vector<Index> numbers;
  numbers.reserve(formulas.size());
  for (const SizeFormula& formula : formulas) numbers.push_back(formula.at(sizes).integer());
  return numbers;
}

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
  if (graph.state.size() > graph.outputs.size() ||
      std::ranges::any_of(graph.state, [&](Index input) {
        return input < 0 || input >= inputs || std::ranges::count(graph.state, input) > 1;
      }))
    fail(ErrorKind::Format, "the graph's state does not pair inputs with outputs");
  graph.result.map([&](const Value& leaf) {
    if (leaf.is<std::monostate>()) return leaf;
    if (const Index place = leaf.as<Index>("the graph's result");
        place < 0 || place >= std::ssize(graph.returned()))
      fail(ErrorKind::Format, "the graph's result names an output that it lacks");
    return leaf;
  });
}

void check_arguments(const Graph& graph) {
  if (graph.arguments.is<std::monostate>()) return;
  Index next = 0;
  bool are_in_order = graph.arguments.is<Value::List>();
  graph.arguments.map([&](const Value& leaf) {
    are_in_order &= leaf.is<std::monostate>() || leaf.as<Index>("the graph's arguments") == next++;
    return leaf;
  });
  if (!are_in_order || next != graph.input_count())
    fail(ErrorKind::Format, "the graph's arguments are not a list of its inputs, in order");
}

void check_dims(const Graph& graph) {
  const std::vector<std::string> names = graph.dim_names();
  const Index count = std::ssize(names);
  if (std::set(names.begin(), names.end()).size() != names.size())
    fail(ErrorKind::Format, "two dynamic dimensions of the graph have one name");
  if (graph.examples.empty() || std::ssize(graph.examples) > kMostExamples)
    fail(ErrorKind::Format, "the graph must have from 1 to ", kMostExamples, " examples");
  for (const Sizes& sizes : graph.examples) {
    if (sizes.size() != count ||
        std::ranges::any_of(sizes, [](Index size) { return size < 1 || size > kMostElements; }))
      fail(ErrorKind::Format, "the graph has the example ", sizes, " for ", count, " dimensions");
  }
  std::set<Index> given{-1};
  for (Index input = 0; input < graph.input_count(); ++input)
    std::ranges::copy(graph.dims_of(input), std::inserter(given, given.end()));
  if (std::ssize(given) != count + 1 || *given.rbegin() != count - 1)
    fail(ErrorKind::Format, "the graph's inputs do not have exactly its dynamic dimensions");
  if (!std::ranges::all_of(graph.conditions, &SizeFormula::is_comparison))
    fail(ErrorKind::Format, "a condition of the graph is no comparison");
  if (!graph.takes(graph.examples[0]))
    fail(ErrorKind::Format, "the graph does not take its first example");
}

std::string checked_sizes_of(const DynamicDim& dim) {
  std::string list;
  for (const auto& [first, last] : dim.checked)
    list += text(list.empty() ? "" : ", ", first, first != last ? text(" to ", last) : "");
  return text(dim.name, " is one of ", list);
}

}  // namespace

Record Graph::Node::attributes_at(const Sizes& sizes) const {
  Record at_sizes = attributes;
  for (const auto& [name, own] : formulas)
    at_sizes.set(name, field_at(own, attributes.find(name), sizes));
  return at_sizes;
}

const std::vector<SizeFormula>* Graph::Node::formulas_of(std::string_view attribute) const {
  const auto found =
      std::ranges::find_if(formulas, [&](const auto& entry) { return entry.first == attribute; });
  return found != formulas.end() ? &found->second : nullptr;
}

void Graph::check() const {
  check_numbering(*this);
  check_arguments(*this);
  check_dims(*this);
  const Program program(*this, examples[0], Program::Limits::Enforced);
  if (preparation) {
    const Dims& shape = program.inputs()[0].shape;
    if (shape.size() < 3)
      fail(ErrorKind::Shape,
           "preparation: the input must be pictures, ([N,] C, H, W), but has shape ", shape);
    preparation->check(shape[shape.size() - 3]);
  }
}

std::vector<TensorType> Graph::types(const Sizes& sizes) const {
  return Program(*this, sizes).types();
}

Index Graph::input_count() const {
  return std::ranges::find_if(nodes, [](const Node& node) { return node.op != "input"; }) -
         nodes.begin();
}

Dims Graph::dims_of(Index input) const {
  const std::vector<SizeFormula>* shape = nodes[input].formulas_of("shape");
  if (shape == nullptr) return Dims::filled(type_from(nodes[input].attributes).shape.size(), -1);
  Dims places;
  for (const SizeFormula& size : *shape) {
    if (size.kind() != SizeFormula::Kind::Variable && size.kind() != SizeFormula::Kind::Integer)
      fail(ErrorKind::Format, "a size of input ", input, " is neither fixed nor one dimension");
    places.push_back(size.is_number() ? -1 : size.integer());
  }
  return places;
}

std::vector<std::string> Graph::dim_names() const {
  std::vector<std::string> names;
  std::ranges::transform(dims, std::back_inserter(names), &DynamicDim::name);
  return names;
}

bool Graph::takes(const Sizes& sizes) const {
  for (int dim = 0; dim < sizes.size(); ++dim) {
    const auto holds_size = [&](const DynamicDim::Range& range) {
      return range.first <= sizes[dim] && sizes[dim] <= range.last;
    };
    if (!dims[dim].checked.empty() && std::ranges::none_of(dims[dim].checked, holds_size))
      return false;
  }
  try {
    return std::ranges::all_of(
        conditions, [&](const SizeFormula& condition) { return condition.at(sizes).real() != 0; });
  } catch (const Error&) {
    return false;  // one has no value there
  }
}

std::vector<std::string> Graph::requirements() const {
  std::vector<std::string> all;
  for (const DynamicDim& dim : dims) {
    if (!dim.checked.empty()) all.push_back(checked_sizes_of(dim));
  }
  const std::vector<std::string> names = dim_names();
  for (const SizeFormula& condition : conditions) all.push_back(condition.to_text(names));
  return all;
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
    ops.push_back(
        {entry.name, entry.operands, entry.attributes, entry.remark, entry.traits.is_formula});
  return ops;
}

}  // namespace rushlight
