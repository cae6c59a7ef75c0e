#include "rushlight/files.h"

#include "io/graph_record.h"

namespace rushlight {

void save(const Value& value, const Destination& destination) {
  ArchiveWriter writer;
  writer.add("value", value, "");
  writer.write(destination);
}

Value load(const Source& source) {
  return read_archive(source, [](Archive& archive) -> Value {
    if (std::optional<Value> value = archive.section("value")) return *std::move(value);
    return archive.state_dict();
  });
}

Graph load_graph(const Source& source) { return read_archive(source, read_graph); }

FrozenModel load_model(const Source& source, Device device) {
  return read_archive(source,
                      [&](Archive& archive) { return FrozenModel(read_graph(archive), device); });
}

void save_graph(const Graph& graph, const Destination& destination) {
  ArchiveWriter writer;
  add_graph(writer, graph, graph.weights());
  writer.write(destination);
}

}  // namespace rushlight
