#include "rushlight/preparation.h"

#include <cmath>

#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// One number for each channel of ([N,] C, H, W).
Tensor per_channel(const std::vector<double>& values, Device device) {
  return to(tensor({std::ssize(values), 1, 1}, values, device), DType::Float32);
}

}  // namespace

void Preparation::check(std::optional<Index> channels) const {
  for (const std::vector<double>* values : {&mean, &deviation}) {
    if (values->size() != 1 &&
        (values->empty() || std::ssize(*values) != channels.value_or(std::ssize(*values)))) {
      fail(ErrorKind::Value,
           "preparation: the mean and std need one value, or one for each channel, but one has ",
           values->size());
    }
    if (!std::ranges::all_of(*values, [&](double value) {
          return std::isfinite(value) && (values == &mean || value > 0);
        }))
      fail(ErrorKind::Value, "preparation: the mean must be finite, and the std positive");
  }
  if (resize != "stretch" && resize != "crop")
    fail(ErrorKind::Value, "preparation: resize must be 'stretch' or 'crop', but got '", resize,
         "'");
}

Tensor Preparation::operator()(const Tensor& pixels) const {
  if (pixels.rank() < 3 || (pixels.dtype() != DType::UInt8 && pixels.dtype() != DType::Float32)) {
    fail(ErrorKind::DType,
         "preparation: pixels must be ([N,] C, H, W) of uint8 or float32, but are ", pixels.dtype(),
         " of shape ", pixels.shape());
  }
  check(pixels.size(-3));
  Tensor unit = pixels.dtype() == DType::UInt8 ? pixels / 255.0 : pixels;
  if (mean == Preparation().mean && deviation == Preparation().deviation) return unit;
  return div_(unit - per_channel(mean, pixels.device()), per_channel(deviation, pixels.device()));
}

}  // namespace rushlight
