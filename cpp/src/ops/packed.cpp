#include "ops/packed.h"

#include "array/compute.h"
#include "ops/checks.h"
#include "ops/convolution.h"

namespace rushlight {
namespace {

/// A graph is packed at its examples, and a file can make it take other shapes at other sizes.
void expect_shape(std::string_view op, const Dims& shape, const Dims& expected) {
  if (shape != expected)
    fail(ErrorKind::Shape, op, ": the layer was packed for shape ", expected, ", but got ", shape);
}

/// The addend in the layout of `result`, if there is one.
Array addend_for(const ForwardCall& call, const Array& result, const Dims& order) {
  const Array& addend = call.input(3);
  if (addend.defined()) expect_shape("add", addend.shape(), result.shape());
  return laid_out(addend, order);
}

class PackedLinear final : public PackedLayer {
 public:
  PackedLinear(const Dims& weight, Activation activation)
      : outputs_(weight[0]), features_(weight[1]), activation_(activation) {}

  std::string_view name() const override { return "linear"; }

  Array forward(ForwardCall& call) const override {
    const Array input = contiguous(call.input(0));
    const int last = input.rank() - 1;
    expect_shape(name(), input.shape(), input.shape().with(last, features_));
    Array result = floats_beside(input, input.shape().with(last, outputs_));
    const Array addend = addend_for(call, result, Dims::ascending(result.rank()));
    if (result.numel() == 0) return result;
    MatmulArgs args = describe(call.input(1));
    args.rows = result.numel() / outputs_;
    args.left = {buffer_of(input), 0, features_, 1};
    args.bias = buffer_of(call.input(2));
    args.out = buffer_of(result);
    args.fusion = {true, buffer_of(addend), activation_};
    kernels_of(input).matmul(args);
    return result;
  }

 private:
  Index write_packed(const Array& weight, Buffer to) const override {
    return kernels_of(weight).pack_matrix(describe(weight), to);
  }

  MatmulArgs describe(const Array& weight) const {
    MatmulArgs args{};
    args.batch = 1;
    args.depth = features_;
    args.columns = outputs_;
    args.right = {buffer_of(weight), 0, 1, features_};
    return args;
  }

  Index outputs_, features_;
  Activation activation_;
};

class PackedConvolution final : public PackedLayer {
 public:
  PackedConvolution(const ConvolutionRule& rule, const Dims& input, const Dims& weight,
                    Activation activation, bool takes_any_size)
      : rule_(rule),
        input_(rule.images(input)),
        weight_(weight),
        takes_any_size_(takes_any_size),
        fusion_{true, {}, activation} {
    if (!takes_any_size) return;
    const ImageShape typical = rule.transposed ? rule.result_shape(input_, weight) : input_;
    fusion_.typical_height = typical.height();
    fusion_.typical_width = typical.width();
  }

  std::string_view name() const override { return rule_.name; }

  Array forward(ForwardCall& call) const override {
    const ImageShape from = rule_.images(call.input(0).shape());
    const ImageShape& allowed = takes_any_size_ ? from : input_;
    expect_shape(name(), from.shape(),
                 from.resized(input_.channels(), allowed.height(), allowed.width()));
    const ImageShape to = rule_.result_shape(from, weight_);
    const Array input = laid_out(call.input(0), from.order());
    Array result = floats_beside(input, to.shape(), to.order());
    const Array addend = addend_for(call, result, to.order());
    ConvArgs args = rule_.describe(from, weight_, to);
    args.weight = buffer_of(call.input(1));
    args.bias = buffer_of(call.input(2));
    args.fusion = fusion_;
    args.fusion.addend = buffer_of(addend);
    rule_.convolve(args, input, result);
    return result;
  }

 private:
  Index write_packed(const Array& weight, Buffer to) const override {
    ConvArgs args = rule_.describe(input_, weight_, rule_.result_shape(input_, weight_));
    args.batch = 1;
    args.weight = buffer_of(weight);
    args.fusion = fusion_;
    return kernels_of(weight).pack_conv(args, rule_.transposed, to);
  }

  ConvolutionRule rule_;
  ImageShape input_;
  Dims weight_;
  bool takes_any_size_;
  Fusion fusion_;
};

}  // namespace

Array PackedLayer::pack(const Array& weight) const {
  const Array rows = contiguous(weight);
  Array packed = floats_beside(weight, {packed_size(weight)});
  write_packed(rows, buffer_of(packed));
  return packed;
}

std::shared_ptr<const PackedLayer> packed_linear(const Dims& weight, Activation activation) {
  return std::make_shared<PackedLinear>(weight, activation);
}

std::shared_ptr<const PackedLayer> packed_convolution(std::string_view op,
                                                      const nn::ConvOptions& options,
                                                      const Dims& input, const Dims& weight,
                                                      Activation activation, bool takes_any_size) {
  return std::make_shared<PackedConvolution>(ConvolutionRule(op, options), input, weight,
                                             activation, takes_any_size);
}

}  // namespace rushlight
