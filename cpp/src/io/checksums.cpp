#include "io/checksums.h"

#include "io/json.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

constexpr const char* kKey = "rushlight.xxh64";

[[noreturn]] void reject_changed(std::string_view part, const std::string& name) {
  fail(ErrorKind::Format, "it is damaged: the ", part, " '", name,
       "' does not match its checksum. If it was edited on purpose, remove '", kKey,
       "' from its metadata");
}

}  // namespace

Xxh64 start_checksum(const Dims& shape) {
  Xxh64 checksum;
  for (const Index& size : shape)
    checksum.add({reinterpret_cast<const char*>(&size), sizeof(size)});
  return checksum;
}

Checksums Checksums::take_from(Metadata& metadata) {
  Checksums checksums;
  const auto entry = metadata.extract(kKey);
  if (entry.empty()) return checksums;
  const Value all = parse_json(entry.mapped());
  for (const auto& [key, digest] : all.at<Value::Dict>("metadata")) {
    const auto& name = key.as<std::string>();
    if (Xxh64().add(metadata[name]).digest() != digest.as<std::string>("a checksum"))
      reject_changed("metadata entry", name);
  }
  for (const auto& [name, digest] : all.at<Value::Dict>("tensors"))
    checksums.tensors_[name.as<std::string>()] = digest.as<std::string>("a checksum");
  return checksums;
}

Metadata Checksums::added_to(Metadata metadata) const {
  Value::Dict of_metadata, of_tensors;
  for (const auto& [key, string] : metadata)
    of_metadata.push_back({key, Xxh64().add(string).digest()});
  for (const auto& [name, digest] : tensors_) of_tensors.push_back({name, digest});
  metadata[kKey] = to_json(
      Value::Dict{{"metadata", std::move(of_metadata)}, {"tensors", std::move(of_tensors)}});
  return metadata;
}

void Checksums::set(const std::string& name, const std::string& dtype, const Xxh64& checksum) {
  tensors_[name] = dtype + ':' + checksum.digest();
}

bool Checksums::covers(const std::string& name, const std::string& dtype) const {
  const auto found = tensors_.find(name);
  return found != tensors_.end() && found->second.starts_with(dtype + ':');
}

void Checksums::check(const std::string& name, const std::string& dtype,
                      const Xxh64& checksum) const {
  if (covers(name, dtype) && tensors_.at(name) != dtype + ':' + checksum.digest())
    reject_changed("tensor", name);
}

}  // namespace rushlight
