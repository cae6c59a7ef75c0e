#include "rushlight/classic.h"

#include "bindings/nn/layer_class.h"
#include "bindings/optim/optimizers.h"

namespace rushlight::python {
namespace {

using namespace classic;
using nn::ConvOptions;

template <class Layer>
LayerClass<Layer>& add_kernel_attributes(LayerClass<Layer>& layer) {
  return layer.setting("in_channels", &Layer::in_channels)
      .setting("count", &Layer::count)
      .setting("kernel", &Layer::kernel)
      .setting("stride", &Layer::options, &ConvOptions::stride)
      .setting("padding", &Layer::options, &ConvOptions::padding)
      .setting("init", &Layer::init)
      .parameter("weight", &Layer::weight);
}

void bind_layers_with_weights(py::module_& module) {
  LayerClass<FC>(
      module, "FC",
      "Flatten each sample and multiply it by the weight. No bias. The result is (N, outs, 1, 1).")
      .init_with<Index, Index, std::string>("ins"_a, "outs"_a, "init"_a = "he")
      .setting("ins", &FC::ins)
      .setting("outs", &FC::outs)
      .setting("init", &FC::init)
      .parameter("weight", &FC::weight);
  LayerClass<BIAS>(module, "BIAS", "Add one learned value to each channel.")
      .init_with<Index, bool>("channels"_a, "inplace"_a = false)
      .setting("channels", &BIAS::channels)
      .setting("inplace", &BIAS::inplace)
      .parameter("bias", &BIAS::bias);
  LayerClass<CONV> conv(module, "CONV", "Cross-correlation, padded with `padding_value`. No bias.");
  conv.init_with<Index, Index, Pair, Pair, Pair, double, std::string>(
      "in_channels"_a, "count"_a, "kernel"_a, "stride"_a = 1, "padding"_a = 0,
      "padding_value"_a = 0.0, "init"_a = "he");
  add_kernel_attributes(conv).setting("padding_value", &CONV::options, &ConvOptions::padding_value);
  LayerClass<DECONV> deconv(module, "DECONV", "The transpose of CONV.");
  deconv.init_with<Index, Index, Pair, Pair, Pair, std::string>(
      "in_channels"_a, "count"_a, "kernel"_a, "stride"_a = 1, "padding"_a = 0, "init"_a = "he");
  add_kernel_attributes(deconv);
  LayerClass<BN>(
      module, "BN",
      "Batch norm. running = delta * running + (1 - delta) * batch, with the biased variance.")
      .init_with<Index, double, double>("channels"_a, "delta"_a = 0.9, "eps"_a = 1e-4)
      .setting("channels", &BN::channels)
      .setting("delta", &BN::delta)
      .setting("eps", &BN::eps)
      .parameter("scale", &BN::weight)
      .parameter("shift", &BN::bias)
      .buffer("running_mean", &BN::running_mean)
      .buffer("running_var", &BN::running_var);
  LayerClass<GN>(module, "GN",
                 "Group norm, with one scale and shift per group. The last group may be shorter.")
      .init_with<Index, Index, double>("channels"_a, "group_size"_a, "eps"_a = 1e-4)
      .setting("channels", &GN::channels)
      .setting("group_size", &GN::group_size)
      .setting("eps", &GN::eps)
      .parameter("scale", &GN::weight)
      .parameter("shift", &GN::bias);
}

template <class Layer>
void bind_activation(py::module_& module, const char* name, const char* doc) {
  LayerClass<Layer>(module, name, doc)
      .template init_with<bool>("inplace"_a = false)
      .setting("inplace", &Layer::inplace);
}

void bind_plain(py::module_& module) {
  LayerClass<POOLING>(
      module, "POOLING",
      "The 'max' or 'mean' of ceil(size / stride) windows, clipped at the far edges.")
      .init_with<Pair, std::string_view, std::optional<Pair>>("kernel"_a, "kind"_a = "max",
                                                              "stride"_a = py::none())
      .setting("kernel", &POOLING::options, &nn::PoolOptions::kernel)
      .computed_setting("kind", [](const POOLING& self) { return self.kind(); })
      .setting("stride", &POOLING::options, &nn::PoolOptions::stride);
  LayerClass<EXT>(module, "EXT", "Repeat each value into a block of size `fill`.")
      .init_with<Pair>("fill"_a)
      .setting("fill", &EXT::fill);
  LayerClass<SOFTMAX>(module, "SOFTMAX", "Softmax over the channels, at every position.")
      .init_with<>();
  bind_activation<RELU>(module, "RELU", "max(x, 0)");
  bind_activation<SIGMOID>(module, "SIGMOID", "1 / (1 + exp(-x))");
  bind_activation<TANH>(module, "TANH", "The hyperbolic tangent.");
  LayerClass<LEAKY_RELU>(module, "LEAKY_RELU", "x if x > 0, else alpha * x")
      .init_with<bool, double>("inplace"_a = false, "alpha"_a = 0.01)
      .setting("inplace", &LEAKY_RELU::inplace)
      .setting("alpha", &LEAKY_RELU::negative_slope);
}

template <class Kind, class... Options>
std::unique_ptr<Kind> make_optimizer(const py::object& parameters, Options... options) {
  auto optimizer = std::make_unique<Kind>(std::vector<Tensor>(), options...);
  add_groups(*optimizer, parameters);
  return optimizer;
}

template <class Kind, class Parent>
auto optimizer_class(py::module_& module, const char* name, const char* doc) {
  return py::classh<Kind, Parent>(module, name, py::custom_type_setup(enable_attributes), doc)
      .def_property(
          "lr", [](const Kind& self) { return self.param_groups().at(0)->number("lr"); },
          &Kind::set_lr, "The learning rate. It may change between steps.");
}

}  // namespace

void bind_classic(py::module_& module) {
  bind_layers_with_weights(module);
  bind_plain(module);

  module.def("reshape", classic::reshape, "x"_a, "d"_a, "h"_a, "w"_a, "inplace"_a = false,
             "Each sample's values in the same order: a view if `inplace`, or else a copy.");
  module.def("toshape", toshape, "x"_a, "d"_a, "h"_a, "w"_a,
             "y[c, i, j] = x[c % d0, i % h0, j % w0]: tile, crop or both.");
  module.def("dcat", dcat, "x"_a, "y"_a, "Join the channels of two tensors.");
  module.def(
      "MSEloss", MSEloss, "x"_a, "target"_a,
      "The mean of (x - target) ** 2. The target has as many values per sample, in any shape.");
  module.def("BCEloss", BCEloss, "x"_a, "target"_a,
             "The mean cross-entropy of x clamped to [1e-7, 1 - 1e-7].");

  optimizer_class<SGD, optim::SGD>(module, "SGD", "Plain gradient descent.")
      .def(py::init(&make_optimizer<SGD, double>), "parameters"_a, "lr"_a);
  optimizer_class<ADAM, optim::Adam>(module, "ADAM", "Adam, with its bias corrections.")
      .def(py::init(&make_optimizer<ADAM, double, double, double, double>), "parameters"_a, "lr"_a,
           "beta1"_a = 0.9, "beta2"_a = 0.999, "eps"_a = 1e-8);
}

}  // namespace rushlight::python
