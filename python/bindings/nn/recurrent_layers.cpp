#include "bindings/nn/layer_class.h"
#include "rushlight/nn/recurrent.h"

namespace rushlight::python {

void bind_recurrent_layers(py::module_& module) {
  using nn::LSTMCell;
  LayerClass<LSTMCell>(module, "LSTMCell", "One step of an LSTM: (h, c) = cell(input, (h, c)).")
      .init_placed(
          +[](Index inputs, Index hidden, bool bias) {
            return new PythonLayer<LSTMCell>(inputs, hidden, bias);
          },
          "input_size"_a, "hidden_size"_a, "bias"_a = true)
      .setting("input_size", &LSTMCell::input_size)
      .setting("hidden_size", &LSTMCell::hidden_size)
      .computed_setting("bias", [](const LSTMCell& self) { return self.bias_ih.defined(); })
      .parameter("weight_ih", &LSTMCell::weight_ih)
      .parameter("weight_hh", &LSTMCell::weight_hh)
      .parameter("bias_ih", &LSTMCell::bias_ih)
      .parameter("bias_hh", &LSTMCell::bias_hh)
      .type.def("forward", &LSTMCell::step, "input"_a, "hx"_a = py::none(),
                "Compute (h, c). Call the layer itself rather than this.");
}

}  // namespace rushlight::python
