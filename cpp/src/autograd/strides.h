// The strides that PyTorch gives its results. They decide what view() accepts, and whether
// reshape() and contiguous() share memory. So they are exact, even along axes of size one, which
// later rules read. No kernel is bound by them: see array/stand_in.h.
#pragma once

#include "rushlight/tensor.h"

namespace rushlight {

Dims row_major_strides(const Dims& shape);
/// Stricter than is_contiguous(), which passes over the axes of size one.
bool has_row_major_strides(const Array& array);

/// Of a copy: the array's own, without any gaps.
Dims preserved_strides(const Array& array);
/// Of an element-wise result. Earlier operands weigh more, and undefined ones nothing.
Dims elementwise_strides(Inputs operands, const Dims& shape);
/// Of the tensor's gradient: a leaf's own if they leave no gaps, or else row-major.
Dims gradient_strides(const Tensor& tensor);

/// Whether the strides suggest images (N, C, H, W) or volumes that lie channels-last.
bool suggests_channels_last(const Array& array);
/// Of images that were computed from others: channels-last, or else row-major.
Dims image_strides(const Dims& shape, bool is_channels_last);

}  // namespace rushlight
