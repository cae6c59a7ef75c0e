#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "rushlight/record.h"

namespace rushlight {

/// Of the lists and dicts in a file.
inline constexpr Index kDeepestNesting = 200;

/// What a file can hold: nothing, a number, a string, a tensor, or lists and dicts of these.
class Value {
 public:
  struct Entry;
  using List = std::vector<Value>;
  using Dict = std::vector<Entry>;
  using Contents =
      std::variant<std::monostate, bool, Index, double, std::string, Tensor, List, Dict>;

  Value() = default;
  template <class T>
    requires(!std::same_as<T, Value> && std::constructible_from<Contents, T>)
  Value(T held) : contents(std::move(held)) {}

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(contents);
  }
  /// Fails if the value is of another type. `role` names it in that error.
  template <class T>
  const T& as(std::string_view role = "a value") const {
    if (!is<T>()) reject(role, Contents(std::in_place_type<T>).index());
    return std::get<T>(contents);
  }

  /// A dict's entry, or null.
  const Value* find(std::string_view key) const;
  /// Fails if there is no such entry.
  const Value& at(std::string_view key) const;
  template <class T>
  const T& at(std::string_view key) const {
    return at(key).as<T>(key);
  }

  /// A copy with change(leaf) for all that is neither a list nor a dict. Keys stay as they are.
  template <class Change>
  Value map(const Change& change) const;

  Contents contents;
  /// The Python type that the contents stand for, such as "tuple". C++ only carries it along.
  std::string label;

 private:
  [[noreturn]] void reject(std::string_view role, std::size_t expected) const;
};

struct Value::Entry {
  Value key, value;
};

template <class Change>
Value Value::map(const Change& change) const {
  if (!is<List>() && !is<Dict>()) return change(*this);
  Value result = is<List>() ? Value(List()) : Value(Dict());
  result.label = label;
  if (auto* items = std::get_if<List>(&result.contents)) {
    for (const Value& item : as<List>()) items->push_back(item.map(change));
  } else if (auto* entries = std::get_if<Dict>(&result.contents)) {
    for (const auto& [key, item] : as<Dict>()) entries->push_back({key, item.map(change)});
  }
  return result;
}

template <class Range>
Value list_value(const Range& items) {
  return Value::List(items.begin(), items.end());
}

template <class T>
std::vector<T> items_of(const Value& list, std::string_view role) {
  std::vector<T> items;
  for (const Value& item : list.as<Value::List>(role)) items.push_back(item.as<T>(role));
  return items;
}

// These fail on what the other type cannot hold.
Value value_of(const Record& record);
Record record_of(const Value& dict);

/// What a module saves beside its weights, so that training can resume: an optimizer, a schedule.
class Stateful {
 public:
  Stateful() = default;
  Stateful(const Stateful&) = delete;
  Stateful& operator=(const Stateful&) = delete;
  virtual ~Stateful() = default;

  /// Such as "Adam". A state is restored only to an object of the kind that saved it.
  virtual std::string kind() const = 0;
  virtual Value saved_state() = 0;
  virtual void restore_state(const Value& saved) = 0;
  /// The parameters that the state knows by their place in this list.
  virtual std::vector<Tensor> parameters() const { return {}; }
  /// A function that takes this object back to its present state.
  virtual std::function<void()> undoer();
};

}  // namespace rushlight
