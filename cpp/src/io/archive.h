// Rushlight's record in a safetensors file: a version, the names of the weights, and sections that
// each hold a Value.
#pragma once

#include <set>

#include "io/safetensors.h"
#include "rushlight/error.h"

namespace rushlight {

class ArchiveWriter {
 public:
  ArchiveWriter();

  /// It is 1 unless the file holds something that a reader of that version would misread.
  void set_version(Index version);
  /// A section that holds one of these tensors refers to it by that name.
  void set_weights(const Named<Tensor>& weights);
  /// The other tensors are named by `prefix` and their path in the value.
  void add(const std::string& section, const Value& value, const std::string& prefix);
  void write(const Destination& destination) const;

 private:
  Value encode(const Value& value, const std::string& path, Index depth);
  Value encode_contents(const Value& value, const std::string& path, Index depth);
  std::string name_for(const Tensor& tensor, const std::string& path);

  Value::Dict record_;
  Named<Tensor> tensors_;
  std::set<std::string> names_{"__metadata__"};
  std::map<const TensorImpl*, std::string> unreferenced_weights_;
};

class Archive {
 public:
  explicit Archive(const Source& source);

  /// Reads its tensors too.
  std::optional<Value> section(std::string_view name);
  /// The weights, and then what else a model's state_dict() held.
  Value::Dict state_dict();
  void check_unread() { reader_.check_unread(); }

 private:
  /// Without a list of them in the record, all tensors are weights.
  Named<Tensor> weights();
  Value decode(const Value& encoded);
  Value decode_tagged(const std::string& tag, const Value& encoded);

  SafetensorsReader reader_;
  Value record_ = Value::Dict();
  std::set<std::string> referenced_;
};

/// The path, or "the data".
std::string name_of(const Source& source);

/// Returns read(archive). Whatever is wrong with the contents becomes an error that names the file.
template <class Read>
auto read_archive(const Source& source, const Read& read) try {
  Archive archive(source);
  auto result = read(archive);
  archive.check_unread();
  return result;
} catch (const Error& error) {
  if (error.kind() == ErrorKind::File) throw;
  fail(ErrorKind::Format, "cannot load ", name_of(source), ": ", error.what());
}

}  // namespace rushlight
