#include "io/json.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "io/limits.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

using Json = nlohmann::json;

/// Every value but the first follows a comma or a bracket, so they bound the count before parsing.
void check_length(std::string_view json) {
  const Index marks =
      std::ranges::count_if(json, [](char c) { return c == ',' || c == '[' || c == '{'; });
  if (marks > kMostJsonValues) {
    fail(ErrorKind::Format, "the header holds about ", marks, " values, and the limit is ",
         kMostJsonValues, "; long lists of numbers belong in tensors");
  }
}

void check_depth(Index depth) {
  if (depth > kDeepestNesting)
    fail(ErrorKind::Format, "values are nested more than ", kDeepestNesting, " deep");
}

/// Builds a Value from the parser's events, which keeps the order of keys and needs no recursion.
class Builder final : public Json::json_sax_t {
 public:
  Value result;

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    if (value > std::numeric_limits<Index>::max())
      fail(ErrorKind::Format, "the number ", value, " does not fit int64");
    return add(static_cast<Index>(value));
  }
  bool number_float(double value, const std::string& /*spelling*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }  // never in text

  bool start_array(std::size_t /*size*/) override { return open(Value::List()); }
  bool end_array() override { return close(); }
  bool start_object(std::size_t /*size*/) override { return open(Value::Dict()); }
  bool key(std::string& name) override {
    std::get<Value::Dict>(open_.back().contents).push_back({std::move(name), {}});
    return true;
  }
  bool end_object() override {
    std::vector<std::string_view> keys;
    for (const Value::Entry& entry : open_.back().as<Value::Dict>())
      keys.emplace_back(entry.key.as<std::string>());
    std::ranges::sort(keys);
    if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end())
      fail(ErrorKind::Format, "the name '", *twice, "' is used twice");
    return close();
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    fail(ErrorKind::Format, "the header is damaged: its JSON breaks off at character ", position);
  }

 private:
  bool add(Value value) {
    if (open_.empty()) {
      result = std::move(value);
    } else if (auto* items = std::get_if<Value::List>(&open_.back().contents)) {
      items->push_back(std::move(value));
    } else {
      std::get<Value::Dict>(open_.back().contents).back().value = std::move(value);
    }
    return true;
  }

  bool open(Value container) {
    open_.push_back(std::move(container));
    check_depth(std::ssize(open_));
    return true;
  }

  bool close() {
    Value finished = std::move(open_.back());
    open_.pop_back();
    return add(std::move(finished));
  }

  std::vector<Value> open_;
};

struct Printer {
  void operator()(std::monostate /*nothing*/) { json += "null"; }
  void operator()(const Tensor& /*tensor*/) { fail(ErrorKind::DType, "JSON holds no tensors"); }
  void operator()(const Value::List& items) { enclose('[', items, ']'); }
  void operator()(const Value::Dict& entries) { enclose('{', entries, '}'); }
  void operator()(const auto& plain) { json += Json(plain).dump(); }

  void print(const Value& value) { std::visit(*this, value.contents); }
  void print(const Value::Entry& entry) {
    print(entry.key);
    json += ':';
    print(entry.value);
  }

  template <class T>
  void enclose(char opening, const std::vector<T>& items, char closing) {
    check_depth(++depth);
    json += opening;
    for (const T& item : items) {
      if (&item != items.data()) json += ',';
      print(item);
    }
    json += closing;
    --depth;
  }

  std::string json;
  Index depth = 0;
};

}  // namespace

Value parse_json(std::string_view json) {
  check_length(json);
  Builder builder;
  Json::sax_parse(json, &builder);
  return std::move(builder.result);
}

std::string to_json(const Value& value) try {
  Printer printer;
  printer.print(value);
  check_length(printer.json);
  return std::move(printer.json);
} catch (const Json::type_error&) {
  fail(ErrorKind::Value, "names and strings must be UTF-8");
}

}  // namespace rushlight
