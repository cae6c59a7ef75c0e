// Layers as a frozen model runs them: the weight is packed once, and the ops that follow are fused.
#pragma once

#include <string_view>

#include "backend/kernels.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"

namespace rushlight {

/// Computes activation(product + bias + addend), without gradients. Inputs: x, what pack()
/// returned, and optionally a bias and an addend of the result's shape.
class PackedLayer : public Op {
 public:
  /// The weight in the form that its device's kernel reads.
  Array pack(const Array& weight) const;
  Index packed_size(const Array& weight) const { return write_packed(weight, {}); }

 private:
  virtual Index write_packed(const Array& weight, Buffer to) const = 0;
};

// The shapes must be those of a call that passed the checks of the plain op.

std::shared_ptr<const PackedLayer> packed_linear(const Dims& weight, Activation activation);

/// `op` is the name of the plain op. The layer is tuned for images of this size, and takes no
/// others unless `takes_any_size`.
std::shared_ptr<const PackedLayer> packed_convolution(std::string_view op,
                                                      const nn::ConvOptions& options,
                                                      const Dims& input, const Dims& weight,
                                                      Activation activation, bool takes_any_size);

}  // namespace rushlight
