// The layers that have weights.
#include "rushlight/nn/layers.h"

#include "bindings/nn/layer_class.h"
#include "bindings/nn/options.h"

namespace rushlight::python {
namespace {

using namespace nn;

/// How a layer of one or two spatial axes shows a pair.
template <class Layer>
Dims shown(Pair pair) {
  return std::is_same_v<Layer, Conv1d> ? Dims{pair.x} : Dims{pair.y, pair.x};
}

template <class Layer, class... Path>
void add_pair(LayerClass<Layer>& layer, const char* name, Path... path) {
  layer.computed_setting(
      name, [=](const Layer& self) { return shown<Layer>((self.*....*path)); },
      [=](Layer& self, py::handle value) { (self.*....*path) = argument_as<Pair>(name, value); });
}

template <class Layer>
void add_conv_attributes(LayerClass<Layer>& layer) {
  layer.setting("in_channels", &Layer::in_channels).setting("out_channels", &Layer::out_channels);
  add_pair(layer, "kernel_size", &Layer::kernel_size);
  add_pair(layer, "stride", &Layer::options, &ConvOptions::stride);
  layer.computed_setting(
      "padding",
      [](const Layer& self) {
        using Shown = std::variant<std::string, Dims>;
        return self.options.same_padding ? Shown("same")
                                         : Shown(shown<Layer>(self.options.padding));
      },
      [](Layer& self, py::handle value) {
        set_padding(self.options, argument_as<Padding>("padding", value));
      });
  add_pair(layer, "dilation", &Layer::options, &ConvOptions::dilation);
  layer.setting("groups", &Layer::options, &ConvOptions::groups)
      .flag_for("bias", "bias")
      .parameter("weight", &Layer::weight)
      .parameter("bias", &Layer::bias);
}

void require_zero_padding(std::string_view mode) {
  require_default("convolution", "padding_mode", mode == "zeros", "'zeros'");
}

template <class Layer>
void bind_conv(py::module_& module, const char* name, const char* doc) {
  add_conv_attributes(
      LayerClass<Layer>(module, name, doc)
          .init_placed(
              +[](Index inputs, Index outputs, Pair kernel, Pair stride, const Padding& padding,
                  Pair dilation, Index groups, bool bias, std::string_view padding_mode) {
                require_zero_padding(padding_mode);
                return new PythonLayer<Layer>(
                    inputs, outputs, kernel, conv_options(stride, padding, dilation, groups), bias);
              },
              "in_channels"_a, "out_channels"_a, "kernel_size"_a, "stride"_a = 1, "padding"_a = 0,
              "dilation"_a = 1, "groups"_a = 1, "bias"_a = true, "padding_mode"_a = "zeros"));
}

void bind_weighted(py::module_& module) {
  LayerClass<Linear>(module, "Linear", "x @ weight.T + bias, over the last dimension.")
      .init_placed(
          +[](Index inputs, Index outputs, bool bias) {
            return new PythonLayer<Linear>(inputs, outputs, bias);
          },
          "in_features"_a, "out_features"_a, "bias"_a = true)
      .setting("in_features", &Linear::in_features)
      .setting("out_features", &Linear::out_features)
      .flag_for("bias", "bias")
      .parameter("weight", &Linear::weight)
      .parameter("bias", &Linear::bias);
  bind_conv<Conv1d>(module, "Conv1d", "Cross-correlation of (N, C, L) with learned kernels.");
  bind_conv<Conv2d>(module, "Conv2d", "Cross-correlation of (N, C, H, W) with learned kernels.");

  LayerClass<ConvTranspose2d> transposed(
      module, "ConvTranspose2d", "The transpose of Conv2d. With a stride it enlarges the image.");
  add_conv_attributes(transposed.init_placed(
      +[](Index inputs, Index outputs, Pair kernel, Pair stride, Pair padding, Pair output_padding,
          Index groups, bool bias, Pair dilation, std::string_view padding_mode) {
        require_zero_padding(padding_mode);
        return new PythonLayer<ConvTranspose2d>(
            inputs, outputs, kernel,
            conv_options(stride, padding, dilation, groups, output_padding), bias);
      },
      "in_channels"_a, "out_channels"_a, "kernel_size"_a, "stride"_a = 1, "padding"_a = 0,
      "output_padding"_a = 0, "groups"_a = 1, "bias"_a = true, "dilation"_a = 1,
      "padding_mode"_a = "zeros"));
  transposed.setting("output_padding", &ConvTranspose2d::options, &ConvOptions::output_padding);
}

template <class Layer>
LayerClass<Layer>& add_norm_attributes(LayerClass<Layer>& layer, const char* affine = "affine") {
  return layer.setting("eps", &Layer::eps)
      .computed_setting(affine, [](const Layer& self) { return self.weight.defined(); })
      .flag_for("bias", "bias")
      .parameter("weight", &Layer::weight)
      .parameter("bias", &Layer::bias);
}

template <class Layer>
void bind_batch_norm(py::module_& module, const char* name, const char* doc) {
  LayerClass<Layer> layer(module, name, doc);
  layer
      .init_placed(
          +[](Index features, double eps, std::optional<double> momentum, bool affine, bool tracks,
              bool bias) {
            return new PythonLayer<Layer>(features,
                                          BatchNormSettings{{eps, affine, bias}, momentum, tracks});
          },
          "num_features"_a, "eps"_a = 1e-5, "momentum"_a = 0.1, "affine"_a = true,
          "track_running_stats"_a = true, py::kw_only(), "bias"_a = true)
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
          .init_placed(
              +[](Index groups, Index channels, double eps, bool affine, bool bias) {
                return new PythonLayer<GroupNorm>(groups, channels,
                                                  NormSettings{eps, affine, bias});
              },
              "num_groups"_a, "num_channels"_a, "eps"_a = 1e-5, "affine"_a = true, py::kw_only(),
              "bias"_a = true)
          .setting("num_groups", &GroupNorm::num_groups)
          .setting("num_channels", &GroupNorm::num_channels));
  add_norm_attributes(
      LayerClass<LayerNorm>(module, "LayerNorm", "Normalise over the last dimensions.")
          .init_placed(
              +[](const Dims& shape, double eps, bool affine, bool bias) {
                return new PythonLayer<LayerNorm>(shape, NormSettings{eps, affine, bias});
              },
              "normalized_shape"_a, "eps"_a = 1e-5, "elementwise_affine"_a = true, "bias"_a = true)
          .setting("normalized_shape", &LayerNorm::normalized_shape),
      "elementwise_affine");
  LayerClass<RMSNorm>(module, "RMSNorm", "Divide by the root mean square over the last dimensions.")
      .init_placed(
          +[](const Dims& shape, std::optional<double> eps, bool affine) {
            return new PythonLayer<RMSNorm>(shape, eps, affine);
          },
          "normalized_shape"_a, "eps"_a = py::none(), "elementwise_affine"_a = true)
      .setting("normalized_shape", &RMSNorm::normalized_shape)
      .setting("eps", &RMSNorm::eps)
      .computed_setting("elementwise_affine",
                        [](const RMSNorm& self) { return self.weight.defined(); })
      .parameter("weight", &RMSNorm::weight);
}

}  // namespace

void bind_weighted_layers(py::module_& module) {
  bind_weighted(module);
  bind_norms(module);
}

}  // namespace rushlight::python
