#include "rushlight/value.h"

#include <array>

#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

struct FieldToValue {
  Value operator()(const Foreign& /*object*/) const {
    fail(ErrorKind::DType, "'", name, "' is an object that cannot be saved");
  }
  template <class T>
  Value operator()(const std::vector<T>& items) const {
    return list_value(items);
  }
  Value operator()(const auto& item) const { return item; }

  std::string_view name;
};

struct ValueToField {
  Field operator()(const Value::Dict& /*entries*/) const {
    fail(ErrorKind::DType, "'", name, "' cannot be a dict");
  }
  Field operator()(const Value::List& items) const {
    if (std::ranges::all_of(items, &Value::is<Index>)) return items_of<Index>(items, name);
    if (items[0].is<Tensor>()) return items_of<Tensor>(items, name);
    std::vector<double> numbers;
    for (const Value& item : items)
      numbers.push_back(item.is<Index>() ? static_cast<double>(item.as<Index>())
                                         : item.as<double>(name));
    return numbers;
  }
  Field operator()(const auto& item) const { return item; }

  std::string_view name;
};

}  // namespace

void Value::reject(std::string_view role, std::size_t expected) const {
  constexpr std::array kTypes{"nothing",  "a bool",   "an integer", "a real number",
                              "a string", "a tensor", "a list",     "a dict"};
  fail(ErrorKind::DType, "expected ", kTypes[expected], " for ", role, ", but found ",
       kTypes[contents.index()]);
}

const Value* Value::find(std::string_view key) const {
  for (const Entry& entry : as<Dict>("a table of entries")) {
    if (entry.key.is<std::string>() && entry.key.as<std::string>() == key) return &entry.value;
  }
  return nullptr;
}

const Value& Value::at(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) fail(ErrorKind::Value, "the entry '", key, "' is missing");
  return *value;
}

std::function<void()> Stateful::undoer() {
  const auto copied = [](Value leaf) {
    if (leaf.is<Tensor>()) leaf.contents = clone(leaf.as<Tensor>().detach());
    return leaf;
  };
  return [this, state = saved_state().map(copied)] { restore_state(state); };
}

Value value_of(const Record& record) {
  Value::Dict entries;
  for (const auto& [name, field] : record.entries())
    entries.push_back({name, std::visit(FieldToValue{name}, field)});
  return entries;
}

Record record_of(const Value& dict) {
  constexpr std::size_t kMostOptions = 1000;  // a Record searches its entries one by one
  const auto& entries = dict.as<Value::Dict>("a set of options");
  if (entries.size() > kMostOptions)
    fail(ErrorKind::Value, "a set of options has ", entries.size(), " entries; the limit is ",
         kMostOptions);
  Record record;
  for (const auto& [key, value] : entries) {
    const auto& name = key.as<std::string>("an option's name");
    record.set(name, std::visit(ValueToField{name}, value.contents));
  }
  return record;
}

}  // namespace rushlight
