// What JSON cannot say stands in an object with one key that starts with "$": the tag.
#include "io/archive.h"

#include <cmath>
#include <limits>

#include "io/json.h"
#include "io/limits.h"

namespace rushlight {
namespace {

constexpr const char* kRecordKey = "rushlight";
constexpr Index kLatestVersion = 2;

Value tagged(std::string_view tag, Value contents) {
  Value::Dict object;
  object.push_back({text('$', tag), std::move(contents)});
  return object;
}

bool is_plain_key(const Value& key) {
  return key.is<std::string>() && key.label.empty() && !key.as<std::string>().starts_with('$');
}

std::string joined(const std::string& path, const Value& key) {
  const std::string step = key.is<std::string>() ? key.as<std::string>()
                           : key.is<Index>()     ? std::to_string(key.as<Index>())
                                                 : "key";
  return path.empty() ? step : path + '.' + step;
}

double special_number(const std::string& name) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name != "inf" && name != "-inf") fail(ErrorKind::Format, "'", name, "' is not a number");
  return name == "inf" ? kInfinity : -kInfinity;
}

}  // namespace

ArchiveWriter::ArchiveWriter() : record_{{"version", Index{1}}} {}

void ArchiveWriter::set_version(Index version) { record_[0].value = version; }

void ArchiveWriter::set_weights(const Named<Tensor>& weights) {
  Value::List names;
  for (const auto& [name, tensor] : weights) {
    if (!names_.insert(name).second)
      fail(ErrorKind::Value, "save: the name '", name, "' is reserved or used twice");
    tensors_.emplace_back(name, tensor);
    unreferenced_weights_.emplace(tensor.impl().get(), name);
    names.emplace_back(name);
  }
  record_.push_back({"weights", std::move(names)});
}

void ArchiveWriter::add(const std::string& section, const Value& value, const std::string& prefix) {
  record_.push_back({section, encode(value, prefix, 0)});
}

void ArchiveWriter::write(const Destination& destination) const {
  write_safetensors(destination, tensors_, {{kRecordKey, to_json(record_)}});
}

Value ArchiveWriter::encode(const Value& value, const std::string& path, Index depth) {
  if (depth > kDeepestNesting)
    fail(ErrorKind::Format, "save: values are nested more than ", kDeepestNesting, " deep");
  Value contents = encode_contents(value, path, depth + 1);
  if (value.label == "tensor" || value.label == "float" || value.label == "dict")
    fail(ErrorKind::Value, "save: the label '", value.label, "' is reserved");
  return value.label.empty() ? std::move(contents) : tagged(value.label, std::move(contents));
}

Value ArchiveWriter::encode_contents(const Value& value, const std::string& path, Index depth) {
  if (const auto* tensor = std::get_if<Tensor>(&value.contents))
    return tagged("tensor", name_for(*tensor, path));
  if (const auto* real = std::get_if<double>(&value.contents);
      real != nullptr && !std::isfinite(*real))
    return tagged("float", std::isnan(*real) ? "nan" : *real > 0 ? "inf" : "-inf");
  if (const auto* items = std::get_if<Value::List>(&value.contents)) {
    Value::List encoded;
    for (const Value& item : *items)
      encoded.push_back(encode(item, joined(path, std::ssize(encoded)), depth));
    return encoded;
  }
  if (const auto* entries = std::get_if<Value::Dict>(&value.contents)) {
    if (std::ranges::all_of(*entries, is_plain_key, &Value::Entry::key)) {
      Value::Dict object;
      std::set<std::string_view> keys;
      for (const auto& [key, item] : *entries) {
        if (!keys.insert(key.as<std::string>()).second)
          fail(ErrorKind::Value, "save: the key '", joined(path, key), "' is used twice");
        object.push_back({key, encode(item, joined(path, key), depth)});
      }
      return object;
    }
    Value::List pairs;
    for (const auto& [key, item] : *entries)
      pairs.emplace_back(
          Value::List{encode(key, path, depth), encode(item, joined(path, key), depth)});
    return tagged("dict", std::move(pairs));
  }
  Value plain;
  plain.contents = value.contents;
  return plain;
}

std::string ArchiveWriter::name_for(const Tensor& tensor, const std::string& path) {
  if (auto weight = unreferenced_weights_.extract(tensor.impl().get())) return weight.mapped();
  std::string name = path.empty() ? "tensor" : path;
  while (!names_.insert(name).second) name += text('#', tensors_.size());
  tensors_.emplace_back(name, tensor);
  return name;
}

Archive::Archive(const Source& source) : reader_(source) {
  const auto record = reader_.metadata().find(kRecordKey);
  if (record == reader_.metadata().end()) return;
  record_ = parse_json(record->second);
  if (const Index version = record_.at<Index>("version"); version < 1 || version > kLatestVersion) {
    fail(ErrorKind::Format, "it has format version ", version,
         ", but this Rushlight reads versions 1 to ", kLatestVersion,
         version > kLatestVersion ? "; upgrade Rushlight" : "");
  }
}

Named<Tensor> Archive::weights() {
  const Value* listed = record_.find("weights");
  Named<Tensor> weights;
  std::set<std::string> seen;
  for (const std::string& name :
       listed != nullptr ? items_of<std::string>(*listed, "the weights") : reader_.names()) {
    if (!seen.insert(name).second)
      fail(ErrorKind::Format, "the weight '", name, "' is listed twice");
    weights.emplace_back(name, reader_.read(name));
  }
  return weights;
}

std::optional<Value> Archive::section(std::string_view name) {
  const Value* encoded = record_.find(name);
  return encoded != nullptr ? std::optional(decode(*encoded)) : std::nullopt;
}

Value::Dict Archive::state_dict() {
  Value::Dict state;
  for (const auto& [name, tensor] : weights()) state.push_back({name, tensor});
  if (const std::optional<Value> entries = section("entries"))
    std::ranges::copy(entries->as<Value::Dict>("the entries"), std::back_inserter(state));
  return state;
}

Value Archive::decode(const Value& encoded) {
  if (const auto* items = std::get_if<Value::List>(&encoded.contents)) {
    Value::List decoded;
    decoded.reserve(items->size());
    for (const Value& item : *items) decoded.push_back(decode(item));
    return decoded;
  }
  const auto* object = std::get_if<Value::Dict>(&encoded.contents);
  if (object == nullptr) return encoded;
  if (object->size() == 1 && !is_plain_key(object->front().key))
    return decode_tagged(object->front().key.as<std::string>().substr(1), object->front().value);
  Value::Dict decoded;
  for (const auto& [key, item] : *object) decoded.push_back({key, decode(item)});
  return decoded;
}

Value Archive::decode_tagged(const std::string& tag, const Value& encoded) {
  if (tag == "float") return special_number(encoded.as<std::string>("a $float"));
  if (tag == "tensor") {
    // Otherwise a small file could ask for any amount of memory.
    const auto& name = encoded.as<std::string>("a $tensor");
    if (!referenced_.insert(name).second)
      fail(ErrorKind::Format, "the tensor '", name, "' is referred to twice");
    return reader_.read(name);
  }
  if (tag == "dict") {
    Value::Dict entries;
    for (const Value& entry : encoded.as<Value::List>("a $dict")) {
      const auto& pair = entry.as<Value::List>("an entry of a $dict");
      if (pair.size() != 2) fail(ErrorKind::Format, "an entry of a $dict is not a pair");
      entries.push_back({decode(pair[0]), decode(pair[1])});
    }
    return entries;
  }
  Value labelled = decode(encoded);
  labelled.label = tag;
  return labelled;
}

std::string name_of(const Source& source) {
  const auto* path = std::get_if<std::filesystem::path>(&source);
  return path != nullptr ? path->string() : "the data";
}

}  // namespace rushlight
