// The two classes from which rushlight.nn.recurrent derives every recurrent layer.
#include "bindings/nn/layer_class.h"
#include "bindings/nn/packed_sequence.h"
#include "rushlight/nn/recurrent.h"

namespace rushlight::python {
namespace {

using nn::RNNBase, nn::RNNCellBase, nn::RNNKind, nn::RNNOptions, nn::RNNState;

/// In the order of RNNKind.
constexpr std::array<std::string_view, 4> kModes{"RNN_TANH", "RNN_RELU", "LSTM", "GRU"};

RNNKind mode_named(const std::string& name) {
  const auto* const found = std::ranges::find(kModes, name);
  if (found == kModes.end()) {
    fail(ErrorKind::Value, running_function(),
         ": the mode must be 'RNN_TANH', 'RNN_RELU', 'LSTM' or 'GRU', but got '", name, "'");
  }
  return static_cast<RNNKind>(found - kModes.begin());
}

RNNState state_from(RNNKind mode, const py::object& hx) {
  if (hx.is_none()) return {};
  if (mode != RNNKind::LSTM) return {to_tensor(hx, "hx")};
  if ((!py::isinstance<py::tuple>(hx) && !py::isinstance<py::list>(hx)) || py::len(hx) != 2)
    refuse_argument("hx", "two tensors, (h, c), or None", hx);
  const auto both = py::reinterpret_borrow<py::sequence>(hx);
  return {to_tensor(py::object(both[0]), "h"), to_tensor(py::object(both[1]), "c")};
}

py::object state_for_python(const RNNState& state) {
  return state.c.defined() ? py::object(py::make_tuple(state.h, state.c)) : py::cast(state.h);
}

py::dict weights_of(RNNBase& self) {
  py::dict weights;
  for (const auto& [name, slot] : self.named_weights()) weights[py::str(name)] = *slot;
  return weights;
}

void set_weights(RNNBase& self, const py::dict& weights) {
  for (const auto& [name, slot] : self.named_weights()) {
    if (!weights.contains(name)) continue;
    const py::object value = weights[py::str(name)];
    if (!value.is_none() && !py::isinstance<ParameterImpl>(value))
      refuse_argument(name, "an nn.Parameter or None", value);
    *slot = argument_as<MaybeTensor>(name, value);
  }
}

template <class Layer>
LayerClass<Layer>& with_sizes(LayerClass<Layer>& layer) {
  return layer
      .computed_setting("mode",
                        [](const Layer& self) { return kModes[static_cast<int>(self.kind)]; })
      .computed_setting("input_size", [](const Layer& self) { return self.input_size; })
      .computed_setting("hidden_size", [](const Layer& self) { return self.hidden_size; });
}

void bind_layer(py::module_& module) {
  LayerClass<RNNBase> layer(module, "RNNBase", "What RNN, LSTM and GRU have in common.");
  with_sizes(layer)
      .init_placed(
          +[](const std::string& mode, Index inputs, Index hidden, Index layers, bool bias,
              bool batch_first, double dropout, bool bidirectional, Index proj_size) {
            return new PythonLayer<RNNBase>(
                mode_named(mode), inputs, hidden,
                RNNOptions{layers, bias, batch_first, dropout, bidirectional, proj_size});
          },
          "mode"_a, "input_size"_a, "hidden_size"_a, "num_layers"_a = 1,
          "bias"_a.noconvert() = true, "batch_first"_a.noconvert() = false, "dropout"_a = 0.0,
          "bidirectional"_a = false, "proj_size"_a = 0)
      .computed_setting("num_layers", [](const RNNBase& self) { return self.options.num_layers; })
      .computed_setting("bias", [](const RNNBase& self) { return self.options.bias; })
      .setting("batch_first", &RNNBase::options, &RNNOptions::batch_first)
      .setting("dropout", &RNNBase::options, &RNNOptions::dropout)
      .computed_setting("bidirectional",
                        [](const RNNBase& self) { return self.options.bidirectional; })
      .computed_setting("proj_size", [](const RNNBase& self) { return self.options.proj_size; });
  layer.type.def_property("_weights", weights_of, set_weights)
      .def(
          "forward",
          [](const RNNBase& self, const Tensor& input, const py::object& hx) {
            const auto [output, state] = self.run(input, state_from(self.kind, hx));
            return std::pair(output, state_for_python(state));
          },
          "input"_a, "hx"_a = py::none(), "Compute the output and the last state.")
      .def(
          "_forward_packed",
          [](const RNNBase& self, const PackedFields& input, const py::object& hx) {
            const auto [output, state] = self.run(packed_from(input), state_from(self.kind, hx));
            return std::pair(fields_of(output), state_for_python(state));
          },
          "input"_a, "hx"_a);
  layer.type.attr("_members").attr("append")("_weights");
}

void bind_cell(py::module_& module) {
  LayerClass<RNNCellBase> cell(module, "RNNCellBase", "What the three cells have in common.");
  with_sizes(cell)
      .init_placed(
          +[](const std::string& mode, Index inputs, Index hidden, bool bias) {
            return new PythonLayer<RNNCellBase>(mode_named(mode), inputs, hidden, bias);
          },
          "mode"_a, "input_size"_a, "hidden_size"_a, "bias"_a = true)
      .computed_setting("bias", [](const RNNCellBase& self) { return self.bias_ih.defined(); })
      .parameter("weight_ih", &RNNCellBase::weight_ih)
      .parameter("weight_hh", &RNNCellBase::weight_hh)
      .parameter("bias_ih", &RNNCellBase::bias_ih)
      .parameter("bias_hh", &RNNCellBase::bias_hh)
      .type.def(
          "forward",
          [](const RNNCellBase& self, const Tensor& input, const py::object& hx) {
            return state_for_python(self.step(input, state_from(self.kind, hx)));
          },
          "input"_a, "hx"_a = py::none(),
          "Compute the next state. Call the layer itself rather than this.");
}

}  // namespace

void bind_recurrent_layers(py::module_& module) {
  bind_layer(module);
  bind_cell(module);
}

}  // namespace rushlight::python
