// Convolution and its transpose share three kernels: each one's forward pass is the other's
// gradient.
#include "array/compute.h"
#include "ops/checks.h"
#include "ops/images.h"
#include "rushlight/op.h"

namespace rushlight {
namespace {

using nn::ConvOptions;
using nn::Pair;

class Convolution final : public Op {
 public:
  Convolution(std::string_view op_name, int spatial_axes, bool transposed,
              const ConvOptions& options)
      : name_(op_name), spatial_axes_(spatial_axes), transposed_(transposed), options_(options) {}

  std::string_view name() const override { return name_; }
  Record attributes() const override {
    return {{"stride", list_of(options_.stride)},
            {"padding", options_.same_padding ? Field("same") : list_of(options_.padding)},
            {"dilation", list_of(options_.dilation)},
            {"groups", options_.groups},
            transposed_ ? Record::Entry{"output_padding", list_of(options_.output_padding)}
                        : Record::Entry{"padding_value", options_.padding_value}};
  }

  Array forward(ForwardCall& call) const override {
    check_float(name_, "the input", call.input(0));
    check_float(name_, "the weight", call.input(1));
    check_options();
    const ImageShape from(name_, call.input(0).shape(), spatial_axes_);
    const ImageShape to = result_shape(from, call.input(1).shape());
    check_optional_vector(name_, "the bias", call.input(2), to.channels());

    const Array input = laid_out(call.input(0), from.order());
    const Array weight = contiguous(call.input(1));
    const Array bias = contiguous(call.input(2));
    Array result = floats_beside(input, to.shape(), to.order());
    ConvArgs args = describe(input, weight, result);
    args.bias = buffer_of(bias);
    if (args.batch > 0)
      (transposed_ ? kernels_of(input).conv_transposed : kernels_of(input).conv)(args);
    call.keep({call.wants(1) ? input : Array(), call.wants(0) ? weight : Array()});
    return result;
  }

  void backward(BackwardCall& call) const override {
    const ImageShape images(name_, call.gradient().shape(), spatial_axes_);
    const Array& gradient = call.gradient(images.order());
    const Kernels& kernels = kernels_of(gradient);
    if (call.wants(2)) {
      const Dims pixels = Dims::ascending(gradient.rank()).without(images.channel_axis());
      call.give(2, reshaped(reduced(gradient, pixels, Reduction::Sum), {images.channels()}));
    }
    if (call.wants(1)) {
      call.write(1, Dims::ascending(spatial_axes_ + 2), [&](const Array& to, Write write) {
        if (images.batch() == 0) return copy(to, constant(0, to.device()), write);
        kernels.conv_weight_gradient(describe(call.kept(0), to, gradient, write));
      });
    }
    if (call.wants(0)) {
      call.write(0, images.order(), [&](const Array& to, Write write) {
        if (images.batch() == 0) return;
        (transposed_ ? kernels.conv
                     : kernels.conv_transposed)(describe(to, call.kept(1), gradient, write));
      });
    }
  }

 private:
  Pair kernel_of(const Dims& weight) const {
    return {spatial_axes_ == 2 ? weight[2] : 1, weight.back()};
  }

  /// How far a kernel reaches beyond its first tap.
  Pair reach_of(Pair kernel) const {
    return {(kernel.y - 1) * options_.dilation.y, (kernel.x - 1) * options_.dilation.x};
  }

  void check_options() const {
    check_pair(name_, "stride", options_.stride, 1);
    check_pair(name_, "padding", options_.padding, 0);
    check_pair(name_, "dilation", options_.dilation, 1);
    check_pair(name_, "output_padding", options_.output_padding, 0);
    if (options_.groups < 1)
      fail(ErrorKind::Shape, name_, ": groups must be at least 1, but got ", options_.groups);
    if (options_.same_padding &&
        (transposed_ || options_.stride.y != 1 || options_.stride.x != 1)) {
      fail(ErrorKind::Shape, name_,
           ": padding 'same' needs a plain convolution of stride 1, but got stride ",
           options_.stride);
    }
    const Pair extra = options_.output_padding;
    if (extra.y >= (transposed_ ? std::max(options_.stride.y, options_.dilation.y) : 1) ||
        extra.x >= (transposed_ ? std::max(options_.stride.x, options_.dilation.x) : 1)) {
      fail(ErrorKind::Shape, name_,
           ": output_padding needs a transposed convolution, and must be less than "
           "its stride or dilation, but got ",
           extra, " with stride ", options_.stride);
    }
    if (transposed_ && options_.padding_value != 0) {
      fail(ErrorKind::Value, name_, ": the padding value must be 0, but got ",
           options_.padding_value);
    }
  }

  ImageShape result_shape(const ImageShape& input, const Dims& weight) const {
    const Index groups = options_.groups;
    if (weight.size() != spatial_axes_ + 2 || weight.product() == 0 || weight[0] % groups != 0) {
      fail(ErrorKind::Shape, name_, ": the weight must have ", spatial_axes_ + 2,
           " dimensions, none empty and the first a multiple of groups (", groups,
           "), but has shape ", weight);
    }
    const Index expected = transposed_ ? weight[0] : weight[1] * groups;
    if (input.channels() != expected) {
      fail(ErrorKind::Shape, name_, ": input has ", input.channels(), " channels (shape ",
           input.shape(), ") but the weight expects ", expected, " (shape ", weight, ", groups ",
           groups, ")");
    }
    const Pair reach = reach_of(kernel_of(weight));
    const auto size = [&](Index in, Index Pair::* axis) -> Index {
      const Index slack = 2 * options_.padding.*axis - reach.*axis;
      if (transposed_)
        return (in - 1) * options_.stride.*axis + 1 - slack + options_.output_padding.*axis;
      if (options_.same_padding) return in;
      return in + slack > 0 ? (in + slack - 1) / options_.stride.*axis + 1 : 0;
    };
    const Pair out{size(input.height(), &Pair::y), size(input.width(), &Pair::x)};
    if (out.y < 1 || out.x < 1) {
      fail(ErrorKind::Shape, name_, ": an input of shape ", input.shape(),
           " is too small for kernel ", kernel_of(weight), " with padding ", options_.padding,
           " and dilation ", options_.dilation);
    }
    return {name_, input.resized(transposed_ ? weight[1] * groups : weight[0], out.y, out.x),
            spatial_axes_};
  }

  /// The kernels' `in` and `out` are those of the plain convolution.
  ConvArgs describe(const Array& input, const Array& weight, const Array& result,
                    Write write = Write::Overwrite) const {
    const Array& in = transposed_ ? result : input;
    const Array& out = transposed_ ? input : result;
    const ImageShape from(name_, in.shape(), spatial_axes_);
    const ImageShape to(name_, out.shape(), spatial_axes_);
    const Pair kernel = kernel_of(weight.shape());
    const Pair reach = reach_of(kernel);
    const Pair padding = options_.same_padding ? Pair{reach.y / 2, reach.x / 2} : options_.padding;
    return {
        .batch = from.batch(),
        .in_channels = from.channels(),
        .out_channels = to.channels(),
        .groups = options_.groups,
        .y = {from.height(), to.height(), kernel.y, options_.stride.y, padding.y,
              options_.dilation.y},
        .x = {from.width(), to.width(), kernel.x, options_.stride.x, padding.x,
              options_.dilation.x},
        .padding_value = static_cast<float>(options_.padding_value),
        .in = buffer_of(in),
        .weight = buffer_of(weight),
        .out = buffer_of(out),
        .bias = {},
        .write = write,
    };
  }

  std::string_view name_;
  int spatial_axes_;
  bool transposed_;
  ConvOptions options_;
};

}  // namespace

Tensor nn::conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const ConvOptions& options) {
  ConvOptions along_x = options;
  along_x.stride.y = along_x.dilation.y = 1;
  along_x.padding.y = 0;
  return apply_op<Convolution>({input, weight, bias}, "conv1d", 1, false, along_x);
}

Tensor nn::conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const ConvOptions& options) {
  return apply_op<Convolution>({input, weight, bias}, "conv2d", 2, false, options);
}

Tensor nn::conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                            const ConvOptions& options) {
  return apply_op<Convolution>({input, weight, bias}, "conv_transpose2d", 2, true, options);
}

}  // namespace rushlight
