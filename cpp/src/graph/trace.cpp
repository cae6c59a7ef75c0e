// Runs a forward pass often enough to know that one graph stands for it.
#include "graph/generalise.h"
#include "rushlight/autograd.h"
#include "rushlight/nn/evaluation_mode.h"
#include "rushlight/nn/multi_module.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

void check_state(const std::vector<Index>& state, Inputs example) {
  for (const Index input : state) {
    if (input < 0 || input >= std::ssize(example) || std::ranges::count(state, input) > 1)
      fail(ErrorKind::Value, "freeze: state may name the inputs 0 to ", example.size() - 1,
           ", each once, but has ", input);
  }
}

/// Takes the items that hold the next state out of the result, and returns their tensors.
std::vector<Tensor> take_next_state(Value& result, const TraceOptions& options) {
  const Value::List items =
      result.is<Value::List>() ? result.as<Value::List>() : Value::List{result};
  std::vector<Tensor> next;
  for (const Index item : options.state_from) {
    if (item < 0 || item >= std::ssize(items))
      fail(ErrorKind::Value, "freeze: the state is to come from item ", item,
           " of the result, which has ", items.size(), " items");
    std::ranges::copy(tensors_in(items[item]), std::back_inserter(next));
  }
  if (next.size() != options.state.size())
    fail(ErrorKind::Value, "freeze: the state has ", options.state.size(),
         " tensors, but the result has ", next.size(), " for it");
  Value::List others;
  for (Index item = 0; item < std::ssize(items); ++item) {
    if (std::ranges::count(options.state_from, item) == 0) others.push_back(items[item]);
  }
  if (others.size() > 1) {
    result.contents = std::move(others);
  } else {
    result = others.empty() ? Value() : others[0];
  }
  return next;
}

/// The pass, returning a list: its own result, and then the next state.
Forward with_state_returned(const Forward& forward, const TraceOptions& options) {
  return [&](Inputs inputs) {
    Value::List all{forward(inputs)};
    if (options.state_from.empty()) {
      for (const Index input : options.state) all.emplace_back(inputs[input]);
    } else {
      for (const Tensor& next : take_next_state(all[0], options)) all.emplace_back(next);
    }
    return all;
  };
}

void set_state_apart(Graph& graph, const std::vector<Index>& state) {
  graph.result = Value(graph.result.as<Value::List>()[0]);
  graph.state = state;
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (graph.outputs[graph.returned().size() + i] == state[i])
      refuse_to_freeze(
          text("input ", state[i],
               " is state, but the forward pass does not change it. Write it in "
               "place, as in h.copy_(next), or say which item of the result follows it"));
  }
}

Graph traced(const Forward& forward, Inputs example, const TraceOptions& options) {
  check_state(options.state, example);
  const bool has_state = !options.state.empty() || !options.state_from.empty();
  const Forward whole = has_state ? with_state_returned(forward, options) : forward;
  ForwardPass pass(whole, example, options);
  const Graph plain = pass.capture_example();
  Graph graph = pass.dims.names.empty() ? plain : generalised(pass, options);
  if (!do_same_work(graph, plain))
    refuse_to_freeze("the forward pass takes other steps once its sizes carry formulas; use int()");
  for (Graph::Node& node : graph.nodes) {
    if (node.op == "constant" && node.attributes.find("name") != nullptr)
      node.attributes.set("value", row_major_copy(to(node.attributes.tensor("value"), Device())));
  }
  explained([&] { graph.check(); }, "freeze");
  // A last guard. It also replaces whatever the pass has kept of the runs that computed nothing.
  if (!pass.agrees_with(graph, pass.dims.example))
    refuse_to_freeze("on the example, the forward pass does not compute what its recorded ops do");
  if (has_state) set_state_apart(graph, options.state);
  return graph;
}

}  // namespace

Graph trace(const Forward& forward, Inputs example, const TraceOptions& options) {
  if (Watcher* watcher = Watcher::current()) watcher->bypass("freeze() itself");
  const NoGrad no_grad;
  // Only the example's shapes matter, so one on the CPU also serves a model that is elsewhere.
  std::vector<Tensor> placed(example.begin(), example.end());
  const auto device = options.module != nullptr ? options.module->device() : std::nullopt;
  for (Tensor& input : placed) input = to(input, device.value_or(input.device()));
  if (options.module == nullptr) return traced(forward, placed, options);

  nn::EvaluationMode mode(*options.module);
  Graph graph = traced(forward, placed, options);
  mode.restore();
  return graph;
}

Graph trace(nn::Module& module, const Tensor& example, const DynamicDims& dynamic_dims) {
  TraceOptions options{&module};
  if (!dynamic_dims.empty()) options.dynamic_dims = {dynamic_dims};
  return trace([&](Inputs inputs) { return module(inputs[0]); }, {&example, 1}, options);
}

}  // namespace rushlight
