#include "graph/forward_pass.h"

#include <cmath>

#include "graph/evaluate.h"
#include "rushlight/nn/module.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// The batch, by the rules of TraceOptions.
std::vector<DynamicDims> batch_of(Inputs example, const TraceOptions& options) {
  const auto& given = options.batch_dims;
  if (!given.empty() && (given.size() != example.size() || !given[0] || !options.dynamic_batch))
    fail(ErrorKind::Value,
         "freeze: batch_dims needs a dynamic batch, and an entry for each of the ", example.size(),
         " inputs, of which the first is a dimension");
  if (options.dynamic_batch && example[0].rank() == 0)
    fail(ErrorKind::Shape,
         "freeze: the example must be one batch of at least one sample, but an input has shape []");
  std::vector<DynamicDims> all(example.size());
  for (std::size_t i = 0; i < example.size() && options.dynamic_batch; ++i) {
    if (given.empty() && example[i].rank() > 0 && example[i].size(0) == example[0].size(0))
      all[i][0] = "batch";
    if (const auto dim = given.empty() ? std::nullopt : given[i]) all[i][*dim] = "batch";
  }
  return all;
}

/// One for each input.
std::vector<DynamicDims> dynamic_dims_of(Inputs example, const TraceOptions& options) {
  if (example.empty()) fail(ErrorKind::Value, "freeze: the example must hold at least one tensor");
  const std::vector<DynamicDims>& given = options.dynamic_dims;
  if (given.empty()) return batch_of(example, options);
  if (!options.dynamic_batch || !options.batch_dims.empty())
    fail(ErrorKind::Value, "freeze: dynamic_dims takes the place of dynamic_batch and batch_dims");
  if (given.size() != example.size())
    fail(ErrorKind::Value, "freeze: dynamic_dims needs an entry for each of the ", example.size(),
         " inputs, but has ", given.size());
  return given;
}

/// Slightly other values, with the same whole parts, so that they are as valid.
Tensor nudged(const Tensor& x, double amount) {
  const Tensor fraction = x - floor(x);
  return where(gt(fraction, 0), x - fraction * amount, x + amount);
}

bool are_close(const Tensor& result, const Tensor& expected) {
  if (result.dtype() != expected.dtype() || result.numel() != expected.numel()) return false;
  const std::vector<double> values = result.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  double largest = 0;
  for (const double value : wanted)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return std::ranges::equal(values, wanted, [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-4 * largest + 1e-6;
  });
}

void check_repeats(const Graph& first, const Graph& second) {
  if (!have_same_steps(first, second))
    refuse_to_freeze("the forward pass takes other steps from call to call");
  for (std::size_t number = 0; number < first.nodes.size(); ++number) {
    const Graph::Node &node = first.nodes[number], &later = second.nodes[number];
    for (const auto& [name, value] : node.attributes.entries()) {
      if (is_same_field(value, later.attributes.find(name))) continue;
      if (node.op == "constant") {
        refuse_to_freeze(
            text("the forward pass uses a tensor (shape ", node.attributes.tensor("value").shape(),
                 ") that changes from call to call, and that none of its ops made: it may "
                 "come from NumPy, a list or another thread"));
      }
      refuse_to_freeze(text("the ", name, " of '", node.op, "' is not the same in every call: (",
                            node.attributes, "), and then (", later.attributes, ")"));
    }
  }
}

}  // namespace

InputDims::InputDims(Inputs inputs, const TraceOptions& options)
    : is_batch(options.dynamic_dims.empty()) {
  for (const DynamicDims& given : dynamic_dims_of(inputs, options)) {
    const Dims& shape = inputs[of_inputs.size()].shape();
    std::map<int, std::string> by_axis;
    for (const auto& [dim, name] : given) {
      if (!by_axis.emplace(resolve_axis("freeze", dim, shape.size()), name).second || name.empty())
        fail(ErrorKind::Value, "freeze: dim ", dim, " of shape ", shape, " needs exactly one name");
    }
    Dims& places = of_inputs.emplace_back(Dims::filled(shape.size(), -1));
    for (const auto& [axis, name] : by_axis) {
      places[axis] = std::ranges::find(names, name) - names.begin();
      if (places[axis] == kMaxRank)
        fail(ErrorKind::Value, "freeze: at most ", kMaxRank, " dimensions can be dynamic");
      if (places[axis] == std::ssize(names)) {
        names.push_back(name);
        example.push_back(shape[axis]);
      }
      if (shape[axis] == 0 || shape[axis] != example[places[axis]])
        fail(ErrorKind::Shape, "freeze: the example must have one size of at least 1 for '", name,
             "', but has ", example[places[axis]], ", and an input has shape ", shape);
    }
  }
  for (const auto& [name, sizes] : options.check_sizes) {
    if (std::ranges::count(names, name) == 0)
      fail(ErrorKind::Value, "freeze: check_sizes has '", name, "', which is no dynamic dimension");
  }
}

std::string InputDims::describe(const Sizes& sizes) const { return describe_sizes(names, sizes); }

ForwardPass::ForwardPass(const Forward& forward, Inputs example, const TraceOptions& options)
    : dims(example, options), forward_(forward), example_(example), module_(options.module) {}

Graph ForwardPass::capture_example() {
  const auto capture = [&] {
    GraphCapture one(state_, from_inputs_);
    Graph graph = one.run(forward_, inputs_at(dims.example)).graph;
    example_bytes_ = one.largest_bytes();
    return graph;
  };
  // The first run shows that the example fits, and lets the pass fill its caches.
  note_state();
  capture();
  note_state();
  Graph graph = capture();
  check_buffers();
  check_repeats(graph, capture());
  return graph;
}

ForwardPass::Trial ForwardPass::try_shapes(const Sizes& sizes, Index most_bytes) {
  // What does not depend on the inputs is computed, since the pass may read it or keep it.
  constexpr Index kComputedShare = 16, kRoomOverExample = 16;
  const Index least = kRoomOverExample * example_bytes_;
  GraphCapture capture(
      state_, from_inputs_,
      {{std::max(most_bytes, least), std::max(most_bytes / kComputedShare, least)}});
  Trial trial;
  try {
    std::vector<Tensor> inputs;
    for (const Tensor& input : example_)
      inputs.emplace_back(
          Array::empty(shape_at(inputs.size(), sizes), input.dtype(), input.device()));
    trial.captured = capture.run(forward_, inputs);
    trial.captured->sizes = sizes;
  } catch (const std::runtime_error& error) {
    trial = {std::nullopt, error.what(), capture.has_refused()};
  } catch (const std::logic_error& error) {
    trial.error = error.what();
  } catch (const std::bad_alloc&) {
    trial.error = "its tensors are too large to try";
  }
  check_buffers();
  return trial;
}

bool ForwardPass::agrees_with(const Graph& graph, const Sizes& sizes) {
  const std::vector<Tensor> inputs = inputs_at(sizes);
  std::vector<Tensor> copies, expected;
  std::ranges::transform(inputs, std::back_inserter(copies), clone);
  const auto keep_results = [&](Inputs watched) {
    return forward_(watched).map([&](const Value& leaf) {
      if (leaf.is<Tensor>()) expected.push_back(leaf.as<Tensor>());
      return leaf;
    });
  };
  GraphCapture(state_, from_inputs_).run(keep_results, copies);  // for its refusals
  try {
    return std::ranges::equal(evaluate(graph, inputs, sizes), expected, are_close);
  } catch (const Error&) {
    return false;
  }
}

Dims ForwardPass::shape_at(std::size_t input, const Sizes& sizes) const {
  Dims shape = example_[input].shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (const Index dim = dims.of_inputs[input][axis]; dim >= 0) shape[axis] = sizes[dim];
  }
  return shape;
}

/// Fresh inputs that repeat the example's values. Their reals differ a little from run to run, so
/// that a value that escapes the capture cannot pass for a constant.
std::vector<Tensor> ForwardPass::inputs_at(const Sizes& sizes) {
  const double nudge = 0x1p-14 * static_cast<double>(runs_++);
  std::vector<Tensor> inputs;
  for (Tensor input : example_) {
    const Dims shape = shape_at(inputs.size(), sizes);
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == input.size(axis)) continue;
      input = index_select(input, axis,
                           remainder(arange(0, shape[axis], 1, input.device()), input.size(axis)));
    }
    const bool has_fine_steps = input.dtype() == DType::Float32 || input.dtype() == DType::Float64;
    inputs.push_back(row_major_copy(has_fine_steps ? nudged(input, nudge) : input));
  }
  return inputs;
}

void ForwardPass::note_state() {
  if (module_ != nullptr) state_ = {module_->state_dict(), module_->named_buffers()};
}

/// A capture stops a write to a buffer, but cannot see an attribute being assigned.
void ForwardPass::check_buffers() const {
  if (module_ == nullptr || state_.buffers.empty()) return;
  const Named<Tensor> now = module_->named_buffers();
  for (std::size_t i = 0; i < std::min(now.size(), state_.buffers.size()); ++i) {
    if (!have_same_bits(now[i].second, state_.buffers[i].second))
      refuse_to_freeze(text("the forward pass changes '", now[i].first,
                            "'; make that an input, and name it in `state`"));
  }
}

}  // namespace rushlight
