#pragma once

#include <string_view>

#include "rushlight/nn/functional.h"
#include "rushlight/record.h"

namespace rushlight {

/// A shape read as a batch of images: ([N,] C, H, W) or, with one spatial axis, ([N,] C, W).
class ImageShape {
 public:
  /// Fails in the name of `op` if the shape is no such thing.
  ImageShape(std::string_view op, const Dims& shape, int spatial_axes);

  Index batch() const { return channel_axis_ > 0 ? shape_[0] : 1; }
  Index channels() const { return shape_[channel_axis_]; }
  Index height() const {
    return channel_axis_ + 3 == shape_.size() ? shape_[channel_axis_ + 1] : 1;
  }
  Index width() const { return shape_.back(); }

  int channel_axis() const { return channel_axis_; }
  const Dims& shape() const { return shape_; }
  /// The layout that the kernels take: channels last.
  Dims order() const { return with_innermost(Dims::ascending(shape_.size()), channel_axis_); }
  /// The same kind of shape, with other sizes.
  Dims resized(Index new_channels, Index new_height, Index new_width) const;

 private:
  Dims shape_;
  int channel_axis_;
};

/// Fails unless both numbers are at least `least`, and small enough to compute with.
void check_pair(std::string_view op, std::string_view name, nn::Pair pair, Index least);

Field list_of(nn::Pair pair);

namespace nn {
std::ostream& operator<<(std::ostream& stream, Pair pair);
}

}  // namespace rushlight
