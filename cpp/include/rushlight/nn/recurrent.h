// Each layer has the arguments, initial values and state_dict keys of its namesake in torch.nn.
#pragma once

#include <optional>
#include <utility>

#include "rushlight/nn/multi_module.h"

namespace rushlight::nn {

/// One step of an LSTM: (h, c) = cell(input, (h, c)).
class LSTMCell : public MultiModule {
 public:
  using State = std::pair<Tensor, Tensor>;

  LSTMCell(Index inputs, Index hidden, bool with_bias = true);
  void reset_parameters();
  /// The input is (N, input_size) or (input_size). The state is zeros by default.
  State step(const Tensor& input, const std::optional<State>& state = {}) const;
  Value forward_all(const Value::List& arguments) override;

  Index input_size, hidden_size;
  /// The rows of each are those of the input, forget, cell and output gates.
  Tensor weight_ih, weight_hh, bias_ih, bias_hh;
};

}  // namespace rushlight::nn
