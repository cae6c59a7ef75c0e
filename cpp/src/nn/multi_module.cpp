#include "rushlight/nn/multi_module.h"

namespace rushlight {
namespace {

constexpr std::string_view kKeywords = "keywords";

}  // namespace

Tensor nn::MultiModule::forward(const Tensor& input) {
  const Value result = forward_all({input});
  if (!result.is<Tensor>())
    fail(ErrorKind::DType, "this module returns more than one tensor, so it must be run by call()");
  return result.as<Tensor>();
}

Value nn::keywords(const Named<Value>& arguments) {
  Value::Dict entries;
  entries.reserve(arguments.size());
  for (const auto& [name, value] : arguments) entries.push_back({name, value});
  Value dict = std::move(entries);
  dict.label = kKeywords;
  return dict;
}

bool nn::is_keywords(const Value& value) { return value.label == kKeywords; }

void nn::match(std::string_view layer, const Value::List& arguments,
               std::span<const std::string_view> names, std::span<Value> values) {
  const bool has_keywords = !arguments.empty() && is_keywords(arguments.back());
  const Index placed = std::ssize(arguments) - Index{has_keywords};
  if (placed > std::ssize(names))
    fail(ErrorKind::DType, layer, ": takes at most ", names.size(), " arguments, but got ", placed);
  std::copy_n(arguments.begin(), placed, values.begin());
  if (!has_keywords) return;
  for (const auto& [key, value] : arguments.back().as<Value::Dict>()) {
    const auto& name = key.as<std::string>("a keyword");
    const Index place = std::ranges::find(names, name) - names.begin();
    if (place == std::ssize(names))
      fail(ErrorKind::DType, layer, ": there is no argument '", name, "'");
    if (place < placed) fail(ErrorKind::DType, layer, ": ", name, " is given twice");
    values[place] = value;
  }
}

Tensor nn::optional_tensor(const Value& value, std::string_view role) {
  return value.is<std::monostate>() ? Tensor() : value.as<Tensor>(role);
}

std::vector<Tensor> tensors_in(const Value& value) {
  std::vector<Tensor> tensors;
  value.map([&](const Value& leaf) {
    if (leaf.is<Tensor>()) tensors.push_back(leaf.as<Tensor>());
    return Value();
  });
  return tensors;
}

Graph trace_call(nn::Module& module, const Value::List& example, TraceOptions options) {
  const Value pattern = example;
  const auto forward = [&](Inputs inputs) {
    auto next = inputs.begin();
    const Value arguments =
        pattern.map([&](const Value& leaf) { return leaf.is<Tensor>() ? Value(*next++) : leaf; });
    return module.call(arguments.as<Value::List>());
  };
  options.module = &module;
  return trace(forward, tensors_in(pattern), options);
}

FrozenModel freeze_call(nn::Module& module, const Value::List& example, TraceOptions options) {
  Graph graph = trace_call(module, example, std::move(options));
  return FrozenModel(std::move(graph),
                     module.device().value_or(tensors_in(example).at(0).device()));
}

}  // namespace rushlight
