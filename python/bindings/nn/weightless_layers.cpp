// The layers that have no weights.
#include "bindings/nn/layer_class.h"
#include "bindings/nn/options.h"
#include "rushlight/nn/layers.h"

namespace rushlight::python {
namespace {

using namespace nn;

template <class Layer>
LayerClass<Layer>& add_pool_attributes(LayerClass<Layer>& layer) {
  return layer.setting("kernel_size", &Layer::options, &PoolOptions::kernel)
      .setting("stride", &Layer::options, &PoolOptions::stride)
      .setting("padding", &Layer::options, &PoolOptions::padding)
      .computed_setting("ceil_mode",
                        [](const Layer& self) { return self.options.rounding == Rounding::Ceil; });
}

template <class Layer>
void bind_max_pool(py::module_& module, const char* name, const char* doc) {
  LayerClass<Layer> layer(module, name, doc);
  layer.init(
      [](Pair kernel, std::optional<Pair> stride, Pair padding, Pair dilation, bool indices,
         bool ceil_mode) {
        return new PythonLayer<Layer>(
            max_pool_options(kernel, stride, padding, dilation, ceil_mode, indices));
      },
      "kernel_size"_a, "stride"_a = py::none(), "padding"_a = 0, "dilation"_a = 1,
      "return_indices"_a = false, "ceil_mode"_a = false);
  add_pool_attributes(layer).setting("dilation", &Layer::options, &PoolOptions::dilation);
}

template <class Layer>
void bind_dropout(py::module_& module, const char* name, const char* doc) {
  LayerClass<Layer>(module, name, doc)
      .template init_with<double, bool>("p"_a = 0.5, "inplace"_a = false)
      .setting("p", &Layer::p)
      .setting("inplace", &Layer::inplace);
}

template <class T>
std::optional<std::vector<T>> unless_empty(const std::vector<T>& values) {
  return values.empty() ? std::nullopt : std::optional(values);
}

void bind_resizing_layers(py::module_& module) {
  bind_max_pool<MaxPool1d>(module, "MaxPool1d", "The maximum of each window of (N, C, L).");
  bind_max_pool<MaxPool2d>(module, "MaxPool2d", "The maximum of each window of (N, C, H, W).");
  add_pool_attributes(LayerClass<AvgPool2d>(module, "AvgPool2d", "The mean of each window.")
                          .init(
                              [](Pair kernel, std::optional<Pair> stride, Pair padding,
                                 bool ceil_mode, bool count_padding, std::optional<Index> divisor) {
                                return new PythonLayer<AvgPool2d>(avg_pool_options(
                                    kernel, stride, padding, ceil_mode, count_padding, divisor));
                              },
                              "kernel_size"_a, "stride"_a = py::none(), "padding"_a = 0,
                              "ceil_mode"_a = false, "count_include_pad"_a = true,
                              "divisor_override"_a = py::none()))
      .setting("count_include_pad", &AvgPool2d::options, &PoolOptions::count_padding);
  LayerClass<AdaptiveAvgPool2d>(module, "AdaptiveAvgPool2d",
                                "Means over as many windows as give `output_size`.")
      .init_with<Pair>("output_size"_a)
      .setting("output_size", &AdaptiveAvgPool2d::output_size);
  LayerClass<Upsample>(module, "Upsample", "Resize by nearest neighbour.")
      .init(
          [](const Numbers<Index>& size, const Numbers<double>& factor, std::string_view mode,
             std::optional<bool> align_corners) {
            require_nearest(mode, align_corners);
            return new PythonLayer<Upsample>(size, factor);
          },
          "size"_a = py::none(), "scale_factor"_a = py::none(), "mode"_a = "nearest",
          "align_corners"_a = py::none())
      .computed_setting("size", [](const Upsample& self) { return unless_empty(self.size); })
      .computed_setting("scale_factor",
                        [](const Upsample& self) { return unless_empty(self.scale_factor); });
  LayerClass<Flatten>(module, "Flatten",
                      "Merge a run of dimensions: by default, all but the batch.")
      .init_with<Index, Index>("start_dim"_a = 1, "end_dim"_a = -1)
      .setting("start_dim", &Flatten::start_dim)
      .setting("end_dim", &Flatten::end_dim);
  LayerClass<Unflatten>(module, "Unflatten", "Split one dimension into several.")
      .init_with<Index, Dims>("dim"_a, "unflattened_size"_a)
      .setting("dim", &Unflatten::dim)
      .setting("unflattened_size", &Unflatten::unflattened_size);
  LayerClass<Identity>(module, "Identity",
                       "Return the input. Takes any arguments, so it can replace any layer.")
      .init([](const py::args& /*arguments*/, const py::kwargs& /*keywords*/) {
        return new PythonLayer<Identity>;
      });
}

void bind_activation_layers(py::module_& module) {
  LayerClass<ReLU>(module, "ReLU", "max(x, 0)")
      .init_with<bool>("inplace"_a = false)
      .setting("inplace", &ReLU::inplace);
  LayerClass<LeakyReLU>(module, "LeakyReLU", "x if x > 0, else negative_slope * x")
      .init_with<double, bool>("negative_slope"_a = 0.01, "inplace"_a = false)
      .setting("negative_slope", &LeakyReLU::negative_slope)
      .setting("inplace", &LeakyReLU::inplace);
  LayerClass<ELU>(module, "ELU", "x if x > 0, else alpha * (exp(x) - 1)")
      .init_with<double, bool>("alpha"_a = 1.0, "inplace"_a = false)
      .setting("alpha", &ELU::alpha)
      .setting("inplace", &ELU::inplace);
  LayerClass<GELU>(module, "GELU",
                   "x * Phi(x), with Phi the normal distribution, or its 'tanh' approximation.")
      .init_with<std::string>("approximate"_a = "none")
      .setting("approximate", &GELU::approximate);
  LayerClass<GLU>(module, "GLU", "a * sigmoid(b), of the two halves along `dim`.")
      .init_with<Index>("dim"_a = -1)
      .setting("dim", &GLU::dim);
  LayerClass<SiLU>(module, "SiLU", "x * sigmoid(x)")
      .init_with<bool>("inplace"_a = false)
      .setting("inplace", &SiLU::inplace);
  LayerClass<Softplus>(module, "Softplus", "log(1 + exp(beta * x)) / beta")
      .init_with<double, double>("beta"_a = 1.0, "threshold"_a = 20.0)
      .setting("beta", &Softplus::beta)
      .setting("threshold", &Softplus::threshold);
  LayerClass<Sigmoid>(module, "Sigmoid", "1 / (1 + exp(-x))").init_with<>();
  LayerClass<Tanh>(module, "Tanh", "The hyperbolic tangent.").init_with<>();
  LayerClass<Softmax>(module, "Softmax", "exp(x) / sum(exp(x)) along `dim`.")
      .init_with<std::optional<Index>>("dim"_a = py::none())
      .setting("dim", &Softmax::dim);
  LayerClass<LogSoftmax>(module, "LogSoftmax", "x - log(sum(exp(x))) along `dim`.")
      .init_with<std::optional<Index>>("dim"_a = py::none())
      .setting("dim", &LogSoftmax::dim);
}

}  // namespace

void bind_weightless_layers(py::module_& module) {
  bind_resizing_layers(module);
  bind_activation_layers(module);
  bind_dropout<Dropout>(
      module, "Dropout",
      "In training, zero each element with probability p and scale up the others.");
  bind_dropout<Dropout2d>(module, "Dropout2d", "As Dropout, for whole channels.");
}

}  // namespace rushlight::python
