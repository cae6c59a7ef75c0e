#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight {

/// How pictures become a model's input: fitted to its size, then (byte / 255 - mean) / deviation.
struct Preparation {
  /// Fails unless the values make sense for that many channels.
  void check(std::optional<Index> channels = {}) const;
  /// The arithmetic, on ([N,] C, H, W) of bytes, or of floats from 0 to 1.
  Tensor operator()(const Tensor& pixels) const;

  std::vector<double> mean{0}, deviation{1};  ///< one for all channels, or one for each
  std::string resize = "stretch";  ///< or "crop": keep the proportions, and the picture's centre
};

}  // namespace rushlight
