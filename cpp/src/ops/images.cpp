#include "ops/images.h"

#include "rushlight/error.h"

namespace rushlight {

ImageShape::ImageShape(std::string_view op, const Dims& shape, int spatial_axes)
    : shape_(shape), channel_axis_(shape.size() - spatial_axes - 1) {
  const char* axes = spatial_axes == 2 ? "C, H, W" : "C, L";
  if (channel_axis_ != 0 && channel_axis_ != 1) {
    fail(ErrorKind::Shape, op, ": the input must be (N, ", axes, ") or (", axes,
         "), but has shape ", shape);
  }
  if (shape.slice(channel_axis_, shape.size()).product() == 0) {
    fail(ErrorKind::Shape, op, ": none of ", axes, " can be 0, but the input has shape ", shape);
  }
}

Dims ImageShape::resized(Index new_channels, Index new_height, Index new_width) const {
  return shape_.with(channel_axis_, new_channels)
      .with(channel_axis_ + 1, new_height)
      .with(shape_.size() - 1, new_width);
}

void check_pair(std::string_view op, std::string_view name, nn::Pair pair, Index least) {
  constexpr Index kMost = Index{1} << 24;
  if (std::min(pair.y, pair.x) < least || std::max(pair.y, pair.x) > kMost) {
    fail(ErrorKind::Shape, op, ": ", name, " must be from ", least, " to ", kMost, ", but got ",
         pair);
  }
}

Field list_of(nn::Pair pair) { return std::vector{pair.y, pair.x}; }

std::ostream& nn::operator<<(std::ostream& stream, Pair pair) {
  return stream << '(' << pair.y << ", " << pair.x << ')';
}

}  // namespace rushlight
