#include "rushlight/nn/layers.h"

#include "layer_class.h"
#include "options.h"

namespace rushlight::python {
namespace {

using namespace nn;

template <class Layer>
void add_conv_attributes(LayerClass<Layer>& layer) {
  layer.setting("in_channels", &Layer::in_channels)
      .setting("out_channels", &Layer::out_channels)
      .setting("kernel_size", &Layer::kernel_size)
      .setting("stride", &Layer::options, &ConvOptions::stride)
      .computed_setting(
          "padding",
          [](const Layer& self) {
            return self.options.same_padding ? Padding("same") : self.options.padding;
          },
          [](Layer& self, py::handle value) { set_padding(self.options, value.cast<Padding>()); })
      .setting("dilation", &Layer::options, &ConvOptions::dilation)
      .setting("groups", &Layer::options, &ConvOptions::groups)
      .flag_for("bias", "bias")
      .parameter("weight", &Layer::weight)
      .parameter("bias", &Layer::bias);
}

void require_zero_padding(std::string_view mode) {
  require_default("convolution", "padding_mode", mode == "zeros", "'zeros'");
}

void bind_weighted(py::module_& module) {
  LayerClass<Linear>(module, "Linear", "x @ weight.T + bias, over the last dimension.")
      .init_with<Index, Index, bool>("in_features"_a, "out_features"_a, "bias"_a = true)
      .setting("in_features", &Linear::in_features)
      .setting("out_features", &Linear::out_features)
      .flag_for("bias", "bias")
      .parameter("weight", &Linear::weight)
      .parameter("bias", &Linear::bias);

  add_conv_attributes(
      LayerClass<Conv2d>(module, "Conv2d",
                         "Cross-correlation of (N, C, H, W) with learned kernels.")
          .init(
              [](Index inputs, Index outputs, Pair kernel, Pair stride, const Padding& padding,
                 Pair dilation, Index groups, bool bias, std::string_view padding_mode) {
                require_zero_padding(padding_mode);
                return new Scripted<Conv2d>(inputs, outputs, kernel,
                                            conv_options(stride, padding, dilation, groups), bias);
              },
              "in_channels"_a, "out_channels"_a, "kernel_size"_a, "stride"_a = 1, "padding"_a = 0,
              "dilation"_a = 1, "groups"_a = 1, "bias"_a = true, "padding_mode"_a = "zeros"));

  LayerClass<ConvTranspose2d> transposed(
      module, "ConvTranspose2d", "The transpose of Conv2d. With a stride it enlarges the image.");
  add_conv_attributes(transposed.init(
      [](Index inputs, Index outputs, Pair kernel, Pair stride, Pair padding, Pair output_padding,
         Index groups, bool bias, Pair dilation, std::string_view padding_mode) {
        require_zero_padding(padding_mode);
        return new Scripted<ConvTranspose2d>(
            inputs, outputs, kernel,
            conv_options(stride, padding, dilation, groups, output_padding), bias);
      },
      "in_channels"_a, "out_channels"_a, "kernel_size"_a, "stride"_a = 1, "padding"_a = 0,
      "output_padding"_a = 0, "groups"_a = 1, "bias"_a = true, "dilation"_a = 1,
      "padding_mode"_a = "zeros"));
  transposed.setting("output_padding", &ConvTranspose2d::options, &ConvOptions::output_padding);
}

template <class Layer>
LayerClass<Layer>& add_norm_attributes(LayerClass<Layer>& layer) {
  return layer.setting("eps", &Layer::eps)
      .computed_setting("affine", [](const Layer& self) { return self.weight.defined(); })
      .parameter("weight", &Layer::weight)
      .parameter("bias", &Layer::bias);
}

template <class Layer>
void bind_batch_norm(py::module_& module, const char* name, const char* doc) {
  LayerClass<Layer> layer(module, name, doc);
  layer
      .init(
          [](Index features, double eps, std::optional<double> momentum, bool affine, bool tracks) {
            return new Scripted<Layer>(features, BatchNormSettings{eps, momentum, affine, tracks});
          },
          "num_features"_a, "eps"_a = 1e-5, "momentum"_a = 0.1, "affine"_a = true,
          "track_running_stats"_a = true)
      .setting("num_features", &Layer::num_features);
  add_norm_attributes(layer)
      .setting("momentum", &Layer::momentum)
      .setting("track_running_stats", &Layer::track_running_stats)
      .buffer("running_mean", &Layer::running_mean)
      .buffer("running_var", &Layer::running_var)
      .buffer("num_batches_tracked", &Layer::num_batches_tracked)
      .type.def(
          "reset_running_stats", [](const Layer& self) { self.reset_running_stats(); },
          "Forget the statistics gathered so far.");
}

void bind_norms(py::module_& module) {
  bind_batch_norm<BatchNorm1d>(module, "BatchNorm1d",
                               "Normalise each channel of (N, C) or (N, C, L) over the batch.");
  bind_batch_norm<BatchNorm2d>(module, "BatchNorm2d",
                               "Normalise each channel of (N, C, H, W) over the batch.");
  add_norm_attributes(
      LayerClass<GroupNorm>(module, "GroupNorm", "Normalise each sample's groups of channels.")
          .init_with<Index, Index, double, bool>("num_groups"_a, "num_channels"_a, "eps"_a = 1e-5,
                                                 "affine"_a = true)
          .setting("num_groups", &GroupNorm::num_groups)
          .setting("num_channels", &GroupNorm::num_channels));
}

template <class Layer>
LayerClass<Layer>& add_pool_attributes(LayerClass<Layer>& layer) {
  return layer.setting("kernel_size", &Layer::options, &PoolOptions::kernel)
      .setting("stride", &Layer::options, &PoolOptions::stride)
      .setting("padding", &Layer::options, &PoolOptions::padding)
      .computed_setting("ceil_mode",
                        [](const Layer& self) { return self.options.rounding == Rounding::Ceil; });
}

template <class T>
std::optional<std::vector<T>> unless_empty(const std::vector<T>& values) {
  return values.empty() ? std::nullopt : std::optional(values);
}

void bind_resizing(py::module_& module) {
  add_pool_attributes(LayerClass<MaxPool2d>(module, "MaxPool2d", "The maximum of each window.")
                          .init(
                              [](Pair kernel, std::optional<Pair> stride, Pair padding,
                                 Pair dilation, bool indices, bool ceil_mode) {
                                return new Scripted<MaxPool2d>(max_pool_options(
                                    kernel, stride, padding, dilation, ceil_mode, indices));
                              },
                              "kernel_size"_a, "stride"_a = py::none(), "padding"_a = 0,
                              "dilation"_a = 1, "return_indices"_a = false, "ceil_mode"_a = false))
      .setting("dilation", &MaxPool2d::options, &PoolOptions::dilation);
  add_pool_attributes(LayerClass<AvgPool2d>(module, "AvgPool2d", "The mean of each window.")
                          .init(
                              [](Pair kernel, std::optional<Pair> stride, Pair padding,
                                 bool ceil_mode, bool count_padding, std::optional<Index> divisor) {
                                return new Scripted<AvgPool2d>(avg_pool_options(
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
            return new Scripted<Upsample>(size, factor);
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
  LayerClass<Identity>(module, "Identity",
                       "Return the input. Takes any arguments, so it can replace any layer.")
      .init([](const py::args& /*arguments*/, const py::kwargs& /*keywords*/) {
        return new Scripted<Identity>;
      });
}

void bind_activations(py::module_& module) {
  LayerClass<ReLU>(module, "ReLU", "max(x, 0)")
      .init_with<bool>("inplace"_a = false)
      .setting("inplace", &ReLU::inplace);
  LayerClass<LeakyReLU>(module, "LeakyReLU", "x if x > 0, else negative_slope * x")
      .init_with<double, bool>("negative_slope"_a = 0.01, "inplace"_a = false)
      .setting("negative_slope", &LeakyReLU::negative_slope)
      .setting("inplace", &LeakyReLU::inplace);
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

void bind_layers(py::module_& module) {
  bind_weighted(module);
  bind_norms(module);
  bind_resizing(module);
  bind_activations(module);
}

}  // namespace rushlight::python
