#include "io/graph_record.h"

namespace rushlight {
namespace {

Value value_of(const Graph::Node& node) {
  Value::Dict entries{{"op", node.op},
                      {"inputs", list_value(node.inputs)},
                      {"attributes", value_of(node.attributes)}};
  if (!node.per_sample.entries().empty())
    entries.push_back({"per_sample", value_of(node.per_sample)});
  return entries;
}

Graph::Node node_from(const Value& value) {
  const Value* per_sample = value.find("per_sample");
  return {value.at<std::string>("op"), items_of<Index>(value.at("inputs"), "a node's inputs"),
          record_of(value.at("attributes")),
          per_sample != nullptr ? record_of(*per_sample) : Record()};
}

Value value_of(const Graph& graph) {
  Value::List nodes;
  nodes.reserve(graph.nodes.size());
  for (const Graph::Node& node : graph.nodes) nodes.push_back(value_of(node));
  Value::Dict entries{{"batch", graph.batch},
                      {"nodes", std::move(nodes)},
                      {"outputs", list_value(graph.outputs)},
                      {"result", graph.result}};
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
  writer.add("graph", value_of(graph), "graph");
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
  graph.batch = value->at<Index>("batch");
  for (const Value& node : value->at<Value::List>("nodes")) graph.nodes.push_back(node_from(node));
  graph.outputs = items_of<Index>(value->at("outputs"), "the outputs");
  graph.result = value->at("result");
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
