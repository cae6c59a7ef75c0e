// Modules with several inputs and outputs. docs/embedding.md has an example.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "rushlight/nn/module.h"

namespace rushlight {
namespace nn {

/// Subclasses override forward_all(), and are run by call().
class MultiModule : public Module {
 public:
  Value forward_all(const Value::List& arguments) override = 0;
  /// forward_all() of that one argument. Fails unless it returns one tensor.
  Tensor forward(const Tensor& input) override;
  bool is_tensor_to_tensor() const final { return false; }
};

/// Exactly N arguments: those that were left out at the end are None. Fails if there are more.
template <std::size_t N>
std::array<Value, N> padded(std::string_view layer, const Value::List& arguments) {
  if (arguments.size() > N)
    fail(ErrorKind::DType, layer, ": takes at most ", N, " arguments, but got ", arguments.size());
  std::array<Value, N> all;
  std::ranges::copy(arguments, all.begin());
  return all;
}

/// As the last of a call's arguments, those that go by name: `{x, keywords({{"mask", mask}})}`.
Value keywords(const Named<Value>& arguments);
bool is_keywords(const Value& value);

/// Gives each of `values` the argument that goes with its name, by position or among keywords().
void match(std::string_view layer, const Value::List& arguments,
           std::span<const std::string_view> names, std::span<Value> values);

/// As padded(), for a layer whose arguments may also go by these names.
template <std::size_t N>
std::array<Value, N> matched(std::string_view layer, const Value::List& arguments,
                             const std::string_view (&names)[N]) {
  std::array<Value, N> values;
  match(layer, arguments, names, values);
  return values;
}

/// Undefined for None.
Tensor optional_tensor(const Value& value, std::string_view role);

}  // namespace nn

/// A list that Python sees as a tuple.
template <class... Items>
Value tuple_of(Items... items) {
  Value tuple = Value::List{Value(std::move(items))...};
  tuple.label = "tuple";
  return tuple;
}

/// The tensors in nested lists and dicts, in order.
std::vector<Tensor> tensors_in(const Value& value);

/// The same, for `auto [output, h, c] = unpack<3>(result)`. Fails unless there are N.
template <std::size_t N>
std::array<Tensor, N> unpack(const Value& value, std::string_view role = "a result") {
  const std::vector<Tensor> found = tensors_in(value);
  if (found.size() != N)
    fail(ErrorKind::DType, "expected ", N, " tensors for ", role, ", but found ", found.size());
  std::array<Tensor, N> tensors;
  std::ranges::copy(found, tensors.begin());
  return tensors;
}

/// The graph of module.call(example). Its inputs are tensors_in(example); all else is fixed.
Graph trace_call(nn::Module& module, const Value::List& example, TraceOptions options = {});
/// That graph, on the module's device.
FrozenModel freeze_call(nn::Module& module, const Value::List& example, TraceOptions options = {});

}  // namespace rushlight
