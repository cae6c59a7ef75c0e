#pragma once

#include "backend/kernels.h"
#include "ops/images.h"
#include "rushlight/record.h"

namespace rushlight {

/// The checks and the shape rule of "conv1d", "conv2d" or "conv_transpose2d".
struct ConvolutionRule {
  /// Fails if the options make no sense.
  ConvolutionRule(std::string_view op, const nn::ConvOptions& settings);

  ImageShape images(const Dims& shape) const { return {name, shape, spatial_axes}; }
  ImageShape result_shape(const ImageShape& input, const Dims& weight) const;
  /// All but the buffers. The kernels' `in` and `out` are those of the plain convolution.
  ConvArgs describe(const ImageShape& input, const Dims& weight, const ImageShape& result) const;
  /// Sets those two from this op's input and result.
  void bind(ConvArgs& args, const Array& input, const Array& result) const;
  void convolve(ConvArgs args, const Array& input, const Array& result) const;

  int spatial_axes;
  bool transposed;
  std::string_view name;
  nn::ConvOptions options;
};

/// From a graph's node.
nn::ConvOptions conv_options_from(const Record& attributes);

}  // namespace rushlight
