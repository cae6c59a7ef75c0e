// Each layer has the arguments, initial values and state_dict keys of its namesake in torch.nn.
#pragma once

#include "rushlight/nn/multi_module.h"
#include "rushlight/nn/packed_sequence.h"

namespace rushlight::nn {

enum class RNNKind : std::uint8_t { Tanh, Relu, LSTM, GRU };

/// Only an LSTM has a c. What is undefined starts as zeros.
struct RNNState {
  Tensor h = {}, c = {};
};

struct RNNOptions {
  Index num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;  ///< between the layers
  bool bidirectional = false;
  Index proj_size = 0;  ///< of an LSTM: the width of h, unless that is hidden_size
};

/// call() takes (input, state) and returns (output, state), where a state is h or (h, c).
class RNNBase : public MultiModule {
 public:
  /// The rows are those of an LSTM's input, forget, cell and output gates, or of a GRU's reset,
  /// update and new gates.
  struct Weights {
    Tensor weight_ih, weight_hh, bias_ih, bias_hh, weight_hr;
  };
  template <class Sequence>
  struct Result {
    Sequence output;
    RNNState state;
  };

  RNNBase(RNNKind which, Index inputs, Index hidden, const RNNOptions& given = {});
  void reset_parameters();

  /// The input is (time, batch, input_size), with the first two swapped if `batch_first`, or (time,
  /// input_size). The state is (num_layers * directions, batch, its width), or lacks the batch too.
  Result<Tensor> run(const Tensor& input, const RNNState& state = {}) const;
  /// The state is in the order of the batch before it was sorted.
  Result<PackedSequence> run(const PackedSequence& input, const RNNState& state = {}) const;
  Value forward_all(const Value::List& arguments) override;

  /// The weights that the options call for, under names such as "weight_ih_l0_reverse".
  Named<Tensor*> named_weights();

  const RNNKind kind;
  const Index input_size, hidden_size;
  RNNOptions options;            ///< of which only `batch_first` and `dropout` may change
  std::vector<Weights> weights;  ///< for each direction of each layer

 private:
  Index directions() const { return options.bidirectional ? 2 : 1; }
  Index output_size() const { return options.proj_size > 0 ? options.proj_size : hidden_size; }
  void check(const Tensor& input, const RNNState& state, std::optional<Index> batch) const;
  Result<Tensor> run_layers(Tensor x, const RNNState& state, const Tensor& lengths = {},
                            const std::vector<Index>& batch_sizes = {}) const;
};

class RNN : public RNNBase {
 public:
  /// The nonlinearity is Tanh or Relu.
  RNN(Index inputs, Index hidden, const RNNOptions& given = {},
      RNNKind nonlinearity = RNNKind::Tanh)
      : RNNBase(nonlinearity, inputs, hidden, given) {}
};

class LSTM : public RNNBase {
 public:
  LSTM(Index inputs, Index hidden, const RNNOptions& given = {})
      : RNNBase(RNNKind::LSTM, inputs, hidden, given) {}
};

class GRU : public RNNBase {
 public:
  GRU(Index inputs, Index hidden, const RNNOptions& given = {})
      : RNNBase(RNNKind::GRU, inputs, hidden, given) {}
};

/// One step. call() takes (input, state) and returns the next state, which is h or (h, c).
class RNNCellBase : public MultiModule {
 public:
  RNNCellBase(RNNKind which, Index inputs, Index hidden, bool with_bias = true);
  void reset_parameters();

  /// The input is (batch, input_size) or (input_size), and the state has hidden_size for the last.
  RNNState step(const Tensor& input, const RNNState& state = {}) const;
  Value forward_all(const Value::List& arguments) override;

  const RNNKind kind;
  const Index input_size, hidden_size;
  Tensor weight_ih, weight_hh, bias_ih, bias_hh;
};

class RNNCell : public RNNCellBase {
 public:
  RNNCell(Index inputs, Index hidden, bool with_bias = true, RNNKind nonlinearity = RNNKind::Tanh)
      : RNNCellBase(nonlinearity, inputs, hidden, with_bias) {}
};

class LSTMCell : public RNNCellBase {
 public:
  LSTMCell(Index inputs, Index hidden, bool with_bias = true)
      : RNNCellBase(RNNKind::LSTM, inputs, hidden, with_bias) {}
};

class GRUCell : public RNNCellBase {
 public:
  GRUCell(Index inputs, Index hidden, bool with_bias = true)
      : RNNCellBase(RNNKind::GRU, inputs, hidden, with_bias) {}
};

}  // namespace rushlight::nn
