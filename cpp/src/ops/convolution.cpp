// Convolution and its transpose share three kernels: each one's forward pass is the other's
// gradient.
#include "ops/convolution.h"

#include "array/compute.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

using nn::ConvOptions;
using nn::Pair;

Pair kernel_of(const Dims& weight) { return {weight.size() == 4 ? weight[2] : 1, weight.back()}; }

/// How far a kernel reaches beyond its first tap.
Pair reach_of(const Dims& weight, const ConvOptions& options) {
  const Pair kernel = kernel_of(weight);
  return {(kernel.y - 1) * options.dilation.y, (kernel.x - 1) * options.dilation.x};
}

constexpr Index kInput = 0, kWeight = 1;

/// The layout in which the kernels take an operand, and write its gradient.
Dims order_of(const ConvolutionRule& rule, Index operand, const Dims& shape) {
  return operand == kInput ? rule.images(shape).order() : Dims::ascending(shape.size());
}

/// Writes one operand's gradient, given the result's and the other operand.
void write_gradient(const ConvolutionRule& rule, Index operand, const Array& to,
                    const Array& gradient, const Array& other, Write write) {
  const ImageShape images = rule.images(gradient.shape());
  if (images.batch() == 0) return copy(to, constant(0, to.device()), write);
  const Array& input = operand == kInput ? to : other;
  const Array& weight = operand == kWeight ? to : other;
  ConvArgs args = rule.describe(rule.images(input.shape()), weight.shape(), images);
  rule.bind(args, input, gradient);
  args.weight = buffer_of(weight);
  args.write = write;
  const Kernels& kernels = kernels_of(gradient);
  if (operand == kWeight) return kernels.conv_weight_gradient(args);
  (rule.transposed ? kernels.conv : kernels.conv_transposed)(args);
}

/// The same as an op, for an operand of this shape.
Tensor gradient_of(ConvolutionRule rule, Index operand, const Dims& shape, const Tensor& gradient,
                   const Tensor& other);

class Convolution final : public Op {
 public:
  Convolution(std::string_view op, const ConvOptions& options) : rule_(op, options) {}

  std::string_view name() const override { return rule_.name; }
  Record attributes() const override {
    const ConvOptions& options = rule_.options;
    return {{"stride", list_of(options.stride)},
            {"padding", options.same_padding ? Field("same") : list_of(options.padding)},
            {"dilation", list_of(options.dilation)},
            {"groups", options.groups},
            rule_.transposed ? Record::Entry{"output_padding", list_of(options.output_padding)}
                             : Record::Entry{"padding_value", options.padding_value}};
  }

  Array forward(ForwardCall& call) const override {
    check_float(name(), "the input", call.input(0));
    check_float(name(), "the weight", call.input(1));
    const ImageShape from = rule_.images(call.input(0).shape());
    const ImageShape to = rule_.result_shape(from, call.input(1).shape());
    check_optional_vector(name(), "the bias", call.input(2), to.channels());

    const Array input = laid_out(call.input(0), from.order());
    const Array weight = contiguous(call.input(1));
    const Array bias = contiguous(call.input(2));
    Array result = floats_beside(input, to.shape(), to.order());
    ConvArgs args = rule_.describe(from, weight.shape(), to);
    args.weight = buffer_of(weight);
    args.bias = buffer_of(bias);
    rule_.convolve(args, input, result);
    call.keep({call.wants(1) ? input : Array(), call.wants(0) ? weight : Array()});
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    if (shape.size() != rule_.spatial_axes + 2) return row_major_strides(shape);  // no batch
    const Array& x = inputs[0].array();
    const Array& weight = inputs[1].array();
    if (rule_.spatial_axes == 2) {
      // PyTorch first makes the images dense, and those of one value then show no order.
      const bool loses_order = x.numel() == x.size(0) && !x.is_contiguous() && !rule_.transposed;
      return image_strides(
          shape, (suggests_channels_last(x) && !loses_order) || suggests_channels_last(weight));
    }
    // PyTorch makes a sequence contiguous, and then takes it for an image of one row.
    const bool is_channels_last = (x.is_contiguous() && suggests_channels_last(x.unsqueezed(2))) ||
                                  suggests_channels_last(weight.unsqueezed(2));
    return image_strides(shape.with_inserted(2, 1), is_channels_last).without(2);
  }

  void backward(BackwardCall& call) const override {
    const ImageShape images = rule_.images(call.gradient().shape());
    const Array& gradient = call.gradient(images.order());
    if (call.wants(2)) {
      const Dims pixels = Dims::ascending(gradient.rank()).without(images.channel_axis());
      call.give(2, reshaped(reduced(gradient, pixels, Reduction::Sum), {images.channels()}));
    }
    for (const Index operand : {kWeight, kInput}) {
      if (!call.wants(operand)) continue;
      call.write(operand, order_of(rule_, operand, call.input_shape(operand)),
                 [&](const Array& to, Write write) {
                   write_gradient(rule_, operand, to, gradient, call.kept(1 - operand), write);
                 });
    }
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    if (call.wants(2)) {
      const int channel_axis = rule_.images(gradient.shape()).channel_axis();
      call.give(2, sum(gradient, Dims::ascending(gradient.rank()).without(channel_axis)));
    }
    for (const Index operand : {kWeight, kInput}) {
      if (!call.wants(operand)) continue;
      const Tensor other = call.as_input(1 - operand, call.kept(1 - operand));
      call.give(operand, gradient_of(rule_, operand, call.input_shape(operand), gradient, other));
    }
  }

 private:
  ConvolutionRule rule_;
};

/// Of the input or the weight. Inputs: the result's gradient, and the other of those two. It is
/// linear in both, so its gradients are the convolution and the other operand's gradient.
class ConvolutionGradient final : public Op {
 public:
  ConvolutionGradient(const ConvolutionRule& rule, Index operand, const Dims& shape)
      : rule_(rule), operand_(operand), shape_(shape) {}

  std::string_view name() const override { return "convolution_backward"; }

  Array forward(ForwardCall& call) const override {
    const Array gradient = laid_out(call.input(0), rule_.images(call.input(0).shape()).order());
    const Array other =
        laid_out(call.input(1), order_of(rule_, 1 - operand_, call.input(1).shape()));
    Array result = floats_beside(gradient, shape_, order_of(rule_, operand_, shape_));
    write_gradient(rule_, operand_, result, gradient, other, Write::Overwrite);
    call.keep({call.wants(1) ? gradient : Array(), call.wants(0) ? other : Array()});
    return result;
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& change = call.gradient();  // it takes the operand's place
    if (call.wants(0)) {
      const Tensor other = call.as_input(1, call.kept(1));
      const Tensor& input = operand_ == kInput ? change : other;
      const Tensor& weight = operand_ == kWeight ? change : other;
      call.give(0, apply_op<Convolution>({input, weight, {}}, rule_.name, rule_.options));
    }
    if (call.wants(1)) {
      call.give(1, gradient_of(rule_, 1 - operand_, call.input_shape(1),
                               call.as_input(0, call.kept(0)), change));
    }
  }

 private:
  ConvolutionRule rule_;
  Index operand_;
  Dims shape_;
};

Tensor gradient_of(ConvolutionRule rule, Index operand, const Dims& shape, const Tensor& gradient,
                   const Tensor& other) {
  if (operand == kInput) rule.options.padding_value = 0;  // a change of the input leaves it alone
  return apply_op<ConvolutionGradient>({gradient, other}, rule, operand, shape);
}

}  // namespace

ConvolutionRule::ConvolutionRule(std::string_view op, const ConvOptions& settings)
    : spatial_axes(op == "conv1d" ? 1 : 2),
      transposed(op == "conv_transpose2d"),
      name(transposed          ? "conv_transpose2d"
           : spatial_axes == 1 ? "conv1d"
                               : "conv2d"),
      options(settings) {
  if (spatial_axes == 1) {
    options.stride.y = options.dilation.y = 1;
    options.padding.y = 0;
  }
  check_pair(name, "stride", options.stride, 1);
  check_pair(name, "padding", options.padding, 0);
  check_pair(name, "dilation", options.dilation, 1);
  check_pair(name, "output_padding", options.output_padding, 0);
  if (options.groups < 1)
    fail(ErrorKind::Shape, name, ": groups must be at least 1, but got ", options.groups);
  if (options.same_padding && (transposed || options.stride.y != 1 || options.stride.x != 1)) {
    fail(ErrorKind::Shape, name,
         ": padding 'same' needs a plain convolution of stride 1, but got stride ", options.stride);
  }
  const Pair extra = options.output_padding;
  if (extra.y >= (transposed ? std::max(options.stride.y, options.dilation.y) : 1) ||
      extra.x >= (transposed ? std::max(options.stride.x, options.dilation.x) : 1)) {
    fail(ErrorKind::Shape, name,
         ": output_padding needs a transposed convolution, and must be less than "
         "its stride or dilation, but got ",
         extra, " with stride ", options.stride);
  }
  if (transposed && options.padding_value != 0) {
    fail(ErrorKind::Value, name, ": the padding value must be 0, but got ", options.padding_value);
  }
}

ImageShape ConvolutionRule::result_shape(const ImageShape& input, const Dims& weight) const {
  const Index groups = options.groups;
  if (weight.size() != spatial_axes + 2 || weight.product() == 0 || weight[0] % groups != 0) {
    fail(ErrorKind::Shape, name, ": the weight must have ", spatial_axes + 2,
         " dimensions, none empty and the first a multiple of groups (", groups,
         "), but has shape ", weight);
  }
  const Index expected = transposed ? weight[0] : weight[1] * groups;
  if (input.channels() != expected) {
    fail(ErrorKind::Shape, name, ": input has ", input.channels(), " channels (shape ",
         input.shape(), ") but the weight expects ", expected, " (shape ", weight, ", groups ",
         groups, ")");
  }
  const Pair reach = reach_of(weight, options);
  const auto size = [&](Index in, Index Pair::* axis) -> Index {
    const Index slack = 2 * options.padding.*axis - reach.*axis;
    if (transposed)
      return (in - 1) * options.stride.*axis + 1 - slack + options.output_padding.*axis;
    if (options.same_padding) return in;
    return in + slack > 0 ? (in + slack - 1) / options.stride.*axis + 1 : 0;
  };
  const Pair out{size(input.height(), &Pair::y), size(input.width(), &Pair::x)};
  if (out.y < 1 || out.x < 1) {
    fail(ErrorKind::Shape, name, ": an input of shape ", input.shape(), " is too small for kernel ",
         kernel_of(weight), " with padding ", options.padding, " and dilation ", options.dilation);
  }
  return {name, input.resized(transposed ? weight[1] * groups : weight[0], out.y, out.x),
          spatial_axes};
}

ConvArgs ConvolutionRule::describe(const ImageShape& input, const Dims& weight,
                                   const ImageShape& result) const {
  const ImageShape& from = transposed ? result : input;
  const ImageShape& to = transposed ? input : result;
  const Pair kernel = kernel_of(weight);
  const Pair reach = reach_of(weight, options);
  const Pair padding = options.same_padding ? Pair{reach.y / 2, reach.x / 2} : options.padding;
  return {
      .batch = from.batch(),
      .in_channels = from.channels(),
      .out_channels = to.channels(),
      .groups = options.groups,
      .y = {from.height(), to.height(), kernel.y, options.stride.y, padding.y, options.dilation.y},
      .x = {from.width(), to.width(), kernel.x, options.stride.x, padding.x, options.dilation.x},
      .padding_value = static_cast<float>(options.padding_value),
      .in = {},
      .weight = {},
      .out = {},
      .bias = {},
      .write = Write::Overwrite,
      .fusion = {},
  };
}

void ConvolutionRule::bind(ConvArgs& args, const Array& input, const Array& result) const {
  args.in = buffer_of(transposed ? result : input);
  args.out = buffer_of(transposed ? input : result);
}

void ConvolutionRule::convolve(ConvArgs args, const Array& input, const Array& result) const {
  bind(args, input, result);
  if (args.batch > 0)
    (transposed ? kernels_of(input).conv_transposed : kernels_of(input).conv)(args);
}

Tensor nn::conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const ConvOptions& options) {
  return apply_op<Convolution>({input, weight, bias}, "conv1d", options);
}

Tensor nn::conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const ConvOptions& options) {
  return apply_op<Convolution>({input, weight, bias}, "conv2d", options);
}

Tensor nn::conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                            const ConvOptions& options) {
  return apply_op<Convolution>({input, weight, bias}, "conv_transpose2d", options);
}

nn::ConvOptions conv_options_from(const Record& attributes) {
  const auto* padding = std::get_if<std::string>(attributes.find("padding"));
  const bool same = padding != nullptr && *padding == "same";
  return {.stride = pair_from(attributes, "stride"),
          .padding = same ? 0 : pair_from(attributes, "padding"),
          .dilation = pair_from(attributes, "dilation"),
          .groups = attributes.integer("groups"),
          .same_padding = same,
          .padding_value = number_or_zero(attributes, "padding_value"),
          .output_padding = attributes.find("output_padding") != nullptr
                                ? pair_from(attributes, "output_padding")
                                : 0};
}

CatalogEntries convolution_entries() {
  // A convolution takes memory for its padded input, and for each phase of a transposed stride.
  const auto within_limits = [](decltype(nn::conv2d)* function, int spatial_axes) {
    constexpr Index kLongestTransposedStride = 256;
    return [=](const StoredCall& c) {
      const nn::ConvOptions options = conv_options_from(c);
      Tensor result = function(c[0], c[1], c[2], options);
      Dims reach = c[0].shape().slice(c[0].rank() - spatial_axes - 1, c[0].rank());
      reach.back() += 2 * options.padding.x + (c[1].size(-1) - 1) * options.dilation.x;
      if (spatial_axes == 2)
        reach[1] += 2 * options.padding.y + (c[1].size(2) - 1) * options.dilation.y;
      if (reach.product() > kMostElements)
        fail(ErrorKind::Format, "a padded image of shape ", reach, " exceeds the limit of ",
             kMostElements, " elements");
      if (function == nn::conv_transpose2d &&
          std::max(options.stride.y, options.stride.x) > kLongestTransposedStride)
        fail(ErrorKind::Format, "a transposed stride exceeds the limit of ",
             kLongestTransposedStride);
      return result;
    };
  };
  const StoredTraits traits{.is_costly = true, .convolves = true};
  const std::string_view operands = "x weight bias?";
  const std::string_view attributes = "stride padding dilation groups padding_value?";
  const std::string_view remark = "`padding` may be `same`";
  return {{"conv1d", operands, attributes, within_limits(nn::conv1d, 1), remark, traits},
          {"conv2d", operands, attributes, within_limits(nn::conv2d, 2), remark, traits},
          {"conv_transpose2d", operands, "stride padding dilation groups output_padding?",
           within_limits(nn::conv_transpose2d, 2), "", traits}};
}

}  // namespace rushlight
