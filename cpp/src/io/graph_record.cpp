#include "io/graph_record.h"

#include "io/batch_lines.h"

namespace rushlight {
namespace {

using Names = SizeFormula::Names;

Value value_of(const std::vector<SizeFormula>& formulas, Names names) {
  Value::List items;
  for (const SizeFormula& formula : formulas) items.push_back(formula.to_value(names));
  return items;
}

std::vector<SizeFormula> formulas_from(const Value& list, Names names) {
  const auto place_of = [&](const std::string& name) -> Index {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      fail(ErrorKind::Format, "a formula names '", name, "', which is no dynamic dimension");
    return found - names.begin();
  };
  std::vector<SizeFormula> formulas;
  for (const Value& item : list.as<Value::List>("the formulas"))
    formulas.push_back(SizeFormula::from_value(item, place_of));
  return formulas;
}

Value value_of(const Graph::Node& node, Names names, bool as_lines) {
  const auto [attributes, per_sample] =
      as_lines ? batch_lines_of(node) : BatchLines{node.attributes, {}};
  Value::Dict entries{
      {"op", node.op}, {"inputs", list_value(node.inputs)}, {"attributes", value_of(attributes)}};
  if (node.formulas.empty()) return entries;
  Value::Dict formulas;
  for (const auto& [name, own] : node.formulas) formulas.push_back({name, value_of(own, names)});
  entries.push_back(as_lines ? Value::Entry{"per_sample", value_of(per_sample)}
                             : Value::Entry{"formulas", std::move(formulas)});
  return entries;
}

Graph::Node node_from(const Value& value, Names names) {
  Graph::Node node{value.at<std::string>("op"),
                   items_of<Index>(value.at("inputs"), "a node's inputs"),
                   record_of(value.at("attributes"))};
  if (value.find("formulas") == nullptr) return node;
  for (const auto& [key, list] : value.at<Value::Dict>("formulas")) {
    const auto& name = key.as<std::string>("an attribute's name");
    if (node.attributes.find(name) == nullptr || node.formulas_of(name) != nullptr)
      fail(ErrorKind::Format, "the formulas of '", name, "' do not stand for one attribute");
    node.formulas.emplace_back(name, formulas_from(list, names));
  }
  return node;
}

Value sizes_value(const Graph& graph) {
  Value::List dims, examples;
  for (const DynamicDim& dim : graph.dims) {
    Value::List checked;
    for (const auto& [first, last] : dim.checked) checked.emplace_back(Value::List{first, last});
    dims.emplace_back(Value::Dict{{"name", dim.name}, {"checked", std::move(checked)}});
  }
  for (const Sizes& sizes : graph.examples) examples.push_back(list_value(sizes));
  return Value::Dict{{"dims", std::move(dims)},
                     {"conditions", value_of(graph.conditions, graph.dim_names())},
                     {"examples", std::move(examples)}};
}

void read_sizes(const Value& value, Graph& graph) {
  if (std::ssize(value.at<Value::List>("dims")) > kMaxRank)
    fail(ErrorKind::Format, "the graph has more than ", kMaxRank, " dynamic dimensions");
  for (const Value& item : value.at<Value::List>("dims")) {
    DynamicDim& dim = graph.dims.emplace_back(DynamicDim{item.at<std::string>("name")});
    for (const Value& range : item.at<Value::List>("checked")) {
      const std::vector<Index> ends = items_of<Index>(range, "a range of sizes");
      if (ends.size() != 2) fail(ErrorKind::Format, "a range of sizes is not two numbers");
      dim.checked.push_back({ends[0], ends[1]});
    }
  }
  graph.conditions = formulas_from(value.at("conditions"), graph.dim_names());
  graph.examples.clear();
  for (const Value& sizes : value.at<Value::List>("examples"))
    graph.examples.emplace_back(items_of<Index>(sizes, "an example's sizes"));
}

void read_nodes(const Value& value, Graph& graph) {
  const Value* sizes = value.find("sizes");
  if (sizes != nullptr) read_sizes(*sizes, graph);
  const std::vector<std::string> names = graph.dim_names();
  std::vector<Record> per_sample;
  for (const Value& node : value.at<Value::List>("nodes")) {
    graph.nodes.push_back(node_from(node, names));
    const Value* growths = node.find("per_sample");
    per_sample.push_back(growths != nullptr ? record_of(*growths) : Record());
  }
  if (sizes == nullptr) set_batch_lines(graph, per_sample, value.at<Index>("batch"));
}

/// Whether a reader of version 1 would understand it. That makes every sequence float32 or int64.
bool suits_version_1(const Graph& graph) {
  return graph.state.empty() && has_only_batch_lines(graph) &&
         std::ranges::none_of(graph.nodes, [](const Graph::Node& node) {
           return (node.op == "arange" || node.op == "linspace") &&
                  node.attributes.find("dtype") != nullptr;
         });
}

Value value_of(const Graph& graph, bool as_lines) {
  const std::vector<std::string> names = graph.dim_names();
  Value::List nodes;
  nodes.reserve(graph.nodes.size());
  for (const Graph::Node& node : graph.nodes) nodes.push_back(value_of(node, names, as_lines));
  const Index batch = names.empty() ? 1 : graph.examples[0][0];
  Value::Dict entries{
      as_lines ? Value::Entry{"batch", batch} : Value::Entry{"sizes", sizes_value(graph)},
      {"nodes", std::move(nodes)},
      {"outputs", list_value(graph.outputs)},
      {"result", graph.result}};
  if (!graph.arguments.is<std::monostate>()) entries.push_back({"arguments", graph.arguments});
  if (!graph.state.empty()) entries.push_back({"state", list_value(graph.state)});
  if (!graph.classes.empty()) entries.push_back({"classes", list_value(graph.classes)});
  if (const auto& preparation = graph.preparation) {
    entries.push_back({"preparation", Value::Dict{{"mean", list_value(preparation->mean)},
                                                  {"std", list_value(preparation->deviation)},
                                                  {"resize", preparation->resize}}});
  }
  return entries;
}

}  // namespace

void add_graph(ArchiveWriter& writer, const Graph& graph, Named<Tensor> weights) {
  graph.check();
  std::map<std::string, Tensor> constants;
  for (const auto& [name, tensor] : graph.weights()) constants.emplace(name, tensor);
  for (auto& [name, tensor] : weights) {
    if (const auto found = constants.find(name); found != constants.end()) tensor = found->second;
  }
  writer.set_weights(weights);
  const bool as_lines = suits_version_1(graph);
  if (!as_lines) writer.set_version(2);
  writer.add("graph", value_of(graph, as_lines), "graph");
  add_notes(writer, graph.notes);
}

Graph read_graph(Archive& archive) {
  const std::optional<Value> value = archive.section("graph");
  if (!value) {
    fail(ErrorKind::Format,
         "it holds no graph. Build the model and call its load(), or save it "
         "with an example input");
  }
  Graph graph;
  read_nodes(*value, graph);
  graph.outputs = items_of<Index>(value->at("outputs"), "the outputs");
  graph.result = value->at("result");
  if (const Value* arguments = value->find("arguments")) graph.arguments = *arguments;
  if (const Value* state = value->find("state")) graph.state = items_of<Index>(*state, "the state");
  if (const Value* classes = value->find("classes"))
    graph.classes = items_of<std::string>(*classes, "the classes");
  if (const Value* preparation = value->find("preparation")) {
    const Record options = record_of(*preparation);
    graph.preparation = {options.numbers("mean"), options.numbers("std"), options.string("resize")};
  }
  graph.notes = read_notes(archive);
  graph.check();
  return graph;
}

void add_notes(ArchiveWriter& writer, const Value& notes) {
  if (!notes.as<Value::Dict>("the notes").empty()) writer.add("notes", notes, "notes");
}

Value read_notes(Archive& archive) {
  return archive.section("notes").value_or(Value::Dict()).as<Value::Dict>("the notes");
}

}  // namespace rushlight
