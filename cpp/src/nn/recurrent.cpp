#include "rushlight/nn/recurrent.h"

#include <cmath>

#include "ops/checks.h"
#include "rushlight/nn/functional.h"
#include "rushlight/nn/init.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

constexpr Index kGates = 4;

}  // namespace

LSTMCell::LSTMCell(Index inputs, Index hidden, bool with_bias)
    : input_size(positive("LSTMCell", "input_size", inputs)),
      hidden_size(positive("LSTMCell", "hidden_size", hidden)) {
  const Index rows = Dims{kGates, hidden}.product();
  register_parameter("weight_ih", weight_ih = Tensor::parameter(empty({rows, inputs})));
  register_parameter("weight_hh", weight_hh = Tensor::parameter(empty({rows, hidden})));
  register_parameter("bias_ih", bias_ih = with_bias ? Tensor::parameter(empty({rows})) : Tensor());
  register_parameter("bias_hh", bias_hh = with_bias ? Tensor::parameter(empty({rows})) : Tensor());
  reset_parameters();
}

void LSTMCell::reset_parameters() {
  const double bound = 1 / std::sqrt(static_cast<double>(hidden_size));
  for (const Tensor& parameter : {weight_ih, weight_hh, bias_ih, bias_hh}) {
    if (parameter.defined()) init::uniform_(parameter, -bound, bound);
  }
}

LSTMCell::State LSTMCell::step(const Tensor& input, const std::optional<State>& state) const {
  if (input.rank() != 1 && input.rank() != 2) {
    fail(ErrorKind::Shape,
         "LSTMCell: the input must be (N, input_size) or (input_size), but has shape ",
         input.shape());
  }
  Dims shape = input.shape();
  shape[input.rank() - 1] = hidden_size;
  const Tensor blank = state ? Tensor() : zeros(shape, input.dtype(), input.device());
  const auto [h, c] = state.value_or(State(blank, blank));
  if (h.shape() != shape || c.shape() != shape) {
    fail(ErrorKind::Shape, "LSTMCell: for an input of shape ", input.shape(),
         ", h and c must have shape ", shape, ", but have ", h.shape(), " and ", c.shape());
  }
  const std::vector<Tensor> gates =
      chunk(linear(input, weight_ih, bias_ih) + linear(h, weight_hh, bias_hh), kGates, -1);
  const Tensor kept = sigmoid(gates[1]) * c;
  const Tensor cell = kept + sigmoid(gates[0]) * tanh(gates[2]);
  return {sigmoid(gates[3]) * tanh(cell), cell};
}

Value LSTMCell::forward_all(const Value::List& arguments) {
  const auto [input, given] = padded<2>("LSTMCell", arguments);
  std::optional<State> state;
  if (!given.is<std::monostate>())
    state = std::make_from_tuple<State>(unpack<2>(given, "the state"));
  const auto [h, c] = step(input.as<Tensor>("the input"), state);
  return tuple_of(h, c);
}

}  // namespace rushlight::nn
