#include "rushlight/nn/multi_module.h"

namespace rushlight {

Tensor nn::MultiModule::forward(const Tensor& input) {
  const Value result = forward_all({input});
  if (!result.is<Tensor>())
    fail(ErrorKind::DType, "this module returns more than one tensor, so it must be run by call()");
  return result.as<Tensor>();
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
