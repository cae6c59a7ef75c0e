#include "rushlight/nn/recurrent.h"

#include <cmath>

#include "nn/parameters.h"
#include "ops/checks.h"
#include "ops/recurrence.h"
#include "rushlight/nn/functional.h"
#include "rushlight/nn/init.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

Cell cell_of(RNNKind kind) {
  return std::array{Cell::Tanh, Cell::Relu, Cell::Lstm, Cell::Gru}[static_cast<int>(kind)];
}

std::string_view layer_name(RNNKind kind) {
  return kind == RNNKind::LSTM ? "LSTM" : kind == RNNKind::GRU ? "GRU" : "RNN";
}

std::string_view cell_name(RNNKind kind) {
  return kind == RNNKind::LSTM ? "LSTMCell" : kind == RNNKind::GRU ? "GRUCell" : "RNNCell";
}

void draw(const Tensor& parameter, Index hidden_size) {
  const double bound = 1 / std::sqrt(static_cast<double>(hidden_size));
  if (parameter.defined()) init::uniform_(parameter, -bound, bound);
}

/// Applies `change` to the tensors that the state has.
template <class Change>
RNNState changed(const RNNState& state, const Change& change) {
  return {state.h.defined() ? change(state.h) : Tensor(),
          state.c.defined() ? change(state.c) : Tensor()};
}

RNNState state_among(const std::vector<Tensor>& results) {
  return {results[1], results.size() > 2 ? results[2] : Tensor()};
}

void check_state(std::string_view layer, const Tensor& input, const RNNState& state,
                 const Dims& of_h, const Dims& of_c) {
  for (const auto& [role, given, shape] :
       {std::tuple{"h", &state.h, &of_h}, {"c", &state.c, &of_c}}) {
    if (given->defined() && given->shape() != *shape) {
      fail(ErrorKind::Shape, layer, ": for an input of shape ", input.shape(), ", ", role,
           " must have shape ", *shape, ", but has shape ", given->shape());
    }
  }
}

RNNState state_from(RNNKind kind, const Value& given) {
  if (given.is<std::monostate>()) return {};
  if (kind != RNNKind::LSTM) return {given.as<Tensor>("the state")};
  const auto [h, c] = unpack<2>(given, "the state");
  return {h, c};
}

Value value_of(const RNNState& state) {
  return state.c.defined() ? tuple_of(state.h, state.c) : Value(state.h);
}

}  // namespace

RNNBase::RNNBase(RNNKind which, Index inputs, Index hidden, const RNNOptions& given)
    : kind(which),
      input_size(positive(layer_name(which), "input_size", inputs)),
      hidden_size(positive(layer_name(which), "hidden_size", hidden)),
      options(given) {
  const std::string_view name = layer_name(kind);
  if (!(options.dropout >= 0 && options.dropout <= 1))
    fail(ErrorKind::Value, name, ": dropout must be from 0 to 1, but got ", options.dropout);
  if (options.proj_size != 0 &&
      (kind != RNNKind::LSTM || options.proj_size < 0 || options.proj_size >= hidden)) {
    fail(ErrorKind::Value, name, ": proj_size must be 0 or, for an LSTM, below hidden_size (",
         hidden, "), but got ", options.proj_size);
  }
  const Index rows = Dims{gate_count(cell_of(kind)), hidden}.product();
  for (Index layer = 0; layer < positive(name, "num_layers", options.num_layers); ++layer) {
    for (Index direction = 0; direction < directions(); ++direction) {
      weights.push_back(
          {new_parameter({rows, layer == 0 ? inputs : directions() * output_size()}),
           new_parameter({rows, output_size()}), options.bias ? new_parameter({rows}) : Tensor(),
           options.bias ? new_parameter({rows}) : Tensor(),
           options.proj_size > 0 ? new_parameter({output_size(), hidden}) : Tensor()});
    }
  }
  for (const auto& [key, slot] : named_weights()) register_parameter(key, *slot);
  reset_parameters();
}

Named<Tensor*> RNNBase::named_weights() {
  Named<Tensor*> named;
  for (Index number = 0; number < std::ssize(weights); ++number) {
    const std::string suffix =
        text("_l", number / directions(), number % directions() == 1 ? "_reverse" : "");
    const auto add = [&](const char* stem, Tensor& slot, bool is_wanted) {
      if (is_wanted) named.emplace_back(stem + suffix, &slot);
    };
    add("weight_ih", weights[number].weight_ih, true);
    add("weight_hh", weights[number].weight_hh, true);
    add("bias_ih", weights[number].bias_ih, options.bias);
    add("bias_hh", weights[number].bias_hh, options.bias);
    add("weight_hr", weights[number].weight_hr, options.proj_size > 0);
  }
  return named;
}

void RNNBase::reset_parameters() {
  for (const auto& [key, slot] : named_weights()) draw(*slot, hidden_size);
}

void RNNBase::check(const Tensor& input, const RNNState& state, std::optional<Index> batch) const {
  if (input.size(-1) != input_size) {
    fail(ErrorKind::Shape, layer_name(kind), ": the input has ", input.size(-1),
         " features (shape ", input.shape(), ") but input_size is ", input_size);
  }
  if (input.rank() == 3 && input.size(options.batch_first ? 1 : 0) == 0)
    fail(ErrorKind::Shape, layer_name(kind), ": the input (shape ", input.shape(),
         ") needs at least one step");
  const auto shape_for = [&](Index width) {
    return batch ? Dims{std::ssize(weights), *batch, width} : Dims{std::ssize(weights), width};
  };
  check_state(layer_name(kind), input, state, shape_for(output_size()), shape_for(hidden_size));
}

RNNBase::Result<Tensor> RNNBase::run_layers(Tensor x, const RNNState& state, const Tensor& lengths,
                                            const std::vector<Index>& batch_sizes) const {
  std::vector<Tensor> last_h, last_c;
  for (Index first = 0; first < std::ssize(weights); first += directions()) {
    if (first > 0) x = dropout(x, options.dropout, training);
    const RNNState own = changed(state, [&](const Tensor& all) {
      return options.num_layers > 1 ? narrow(all, 0, first, directions()) : all;
    });
    std::vector<Tensor> operands{x, own.h, own.c, lengths};
    for (const Weights& w : std::span(weights).subspan(first, directions()))
      operands.insert(operands.end(),
                      {w.weight_ih, w.weight_hh, w.bias_ih, w.bias_hh, w.weight_hr});
    const std::vector<Tensor> results = recurrence(cell_of(kind), std::move(operands), batch_sizes);
    x = results[0];
    if (options.num_layers == 1) return {x, state_among(results)};
    last_h.push_back(results[1]);
    if (kind == RNNKind::LSTM) last_c.push_back(results[2]);
  }
  const Tensor h = cat(last_h);
  return {x, {h, last_c.empty() ? Tensor() : cat(last_c)}};
}

RNNBase::Result<Tensor> RNNBase::run(const Tensor& input, const RNNState& state) const {
  if (input.rank() != 2 && input.rank() != 3) {
    fail(ErrorKind::Shape, layer_name(kind), ": the input must be ",
         options.batch_first ? "(batch, time, input_size)" : "(time, batch, input_size)",
         " or (time, input_size), but has shape ", input.shape());
  }
  if (input.rank() == 2) {
    check(input, state, {});
    const auto with_batch = [](const Tensor& x) { return unsqueeze(x, 1); };
    const auto without_batch = [](const Tensor& x) { return flatten(x, 0, 1); };
    const Tensor x = with_batch(input);
    const auto [output, last] = run_layers(x, changed(state, with_batch));
    return {without_batch(output), changed(last, without_batch)};
  }
  check(input, state, input.size(options.batch_first ? 0 : 1));
  if (!options.batch_first) return run_layers(input, state);
  const auto [output, last] = run_layers(transpose(input, 0, 1), state);
  return {transpose(output, 0, 1), last};
}

RNNBase::Result<PackedSequence> RNNBase::run(const PackedSequence& input,
                                             const RNNState& state) const {
  PackedSequence output = input;
  if (input.padded.defined()) {
    check(input.padded, state, input.padded.size(1));
    const Result<Tensor> result = run_layers(input.padded, state, input.lengths);
    output.padded = result.output;
    return {output, result.state};
  }
  const std::vector<Index> batch_sizes = input.checked_batch_sizes(layer_name(kind));
  check(input.data, state, batch_sizes[0]);
  const auto reordered = [](const RNNState& given, const Tensor& order) {
    if (!order.defined()) return given;
    return changed(given, [&](const Tensor& x) { return index_select(x, 1, order); });
  };
  const Result<Tensor> result =
      run_layers(input.data, reordered(state, input.sorted_indices), {}, batch_sizes);
  output.data = result.output;
  return {output, reordered(result.state, input.unsorted_indices)};
}

Value RNNBase::forward_all(const Value::List& arguments) {
  const auto [input, state] = padded<2>(layer_name(kind), arguments);
  const auto [output, last] = run(input.as<Tensor>("the input"), state_from(kind, state));
  return tuple_of(output, value_of(last));
}

RNNCellBase::RNNCellBase(RNNKind which, Index inputs, Index hidden, bool with_bias)
    : kind(which),
      input_size(positive(cell_name(which), "input_size", inputs)),
      hidden_size(positive(cell_name(which), "hidden_size", hidden)) {
  const Index rows = Dims{gate_count(cell_of(kind)), hidden}.product();
  register_parameter("weight_ih", weight_ih = new_parameter({rows, inputs}));
  register_parameter("weight_hh", weight_hh = new_parameter({rows, hidden}));
  register_parameter("bias_ih", bias_ih = with_bias ? new_parameter({rows}) : Tensor());
  register_parameter("bias_hh", bias_hh = with_bias ? new_parameter({rows}) : Tensor());
  reset_parameters();
}

void RNNCellBase::reset_parameters() {
  for (const Tensor& parameter : {weight_ih, weight_hh, bias_ih, bias_hh})
    draw(parameter, hidden_size);
}

RNNState RNNCellBase::step(const Tensor& input, const RNNState& state) const {
  if ((input.rank() != 1 && input.rank() != 2) || input.size(-1) != input_size) {
    fail(ErrorKind::Shape, cell_name(kind), ": the input must be (batch, ", input_size, ") or (",
         input_size, "), but has shape ", input.shape());
  }
  const Dims shape = input.shape().with(input.rank() - 1, hidden_size);
  check_state(cell_name(kind), input, state, shape, shape);
  const auto as_sequence = [&](const Tensor& x) {
    return reshape(x, {1, x.rank() == 2 ? x.size(0) : 1, x.size(-1)});
  };
  const RNNState first = changed(state, as_sequence);
  const std::vector<Tensor> results = recurrence(
      cell_of(kind),
      {as_sequence(input), first.h, first.c, {}, weight_ih, weight_hh, bias_ih, bias_hh});
  return changed(state_among(results), [&](const Tensor& x) { return reshape(x, shape); });
}

Value RNNCellBase::forward_all(const Value::List& arguments) {
  const auto [input, state] = padded<2>(cell_name(kind), arguments);
  return value_of(step(input.as<Tensor>("the input"), state_from(kind, state)));
}

}  // namespace rushlight::nn
