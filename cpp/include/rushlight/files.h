// Model files: safetensors with a record in their metadata. docs/file-format.md describes them.
// Module::save() and Module::load() write and read the same format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <span>
#include <variant>

#include "rushlight/frozen.h"

namespace rushlight {

/// A file, or the bytes of one. They are needed only during the call that takes them.
using Source = std::variant<std::filesystem::path, std::span<const std::byte>>;
/// A file is replaced atomically: after a failure or a crash, the earlier one is intact.
using Destination = std::variant<std::filesystem::path, std::ostream*>;

/// Writes any bytes to a destination, with that guarantee.
void write_whole(const Destination& destination, const std::function<void(std::ostream&)>& write);

void save(const Value& value, const Destination& destination);
/// What save() was given. Of a model's file or a plain safetensors file, a dict of the weights.
Value load(const Source& source);

/// The graph of a model that was saved with an example.
Graph load_graph(const Source& source);
/// Such a model, ready to run.
FrozenModel load_model(const Source& source, Device device = {});
/// Writes a graph with the weights that it uses.
void save_graph(const Graph& graph, const Destination& destination);

}  // namespace rushlight
