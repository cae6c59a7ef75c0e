// Copies that shift or repeat elements. Each has the meaning of PyTorch's function of the same
// name.
#pragma once

#include <optional>

#include "rushlight/tensor.h"

namespace rushlight {

/// What is shifted past the end comes back at the start. Without dims, as if `x` were flat.
Tensor roll(const Tensor& x, const Dims& shifts, const Dims& dims = {});

/// Each position along `dim`, or of the flat tensor, so many times in a row. `output_size` is the
/// result's size there. With it, a frozen model can take the repeats as an input.
Tensor repeat_interleave(const Tensor& x, Index repeats, std::optional<Index> dim = {},
                         std::optional<Index> output_size = {});
Tensor repeat_interleave(const Tensor& x, const Tensor& repeats, std::optional<Index> dim = {},
                         std::optional<Index> output_size = {});
/// Each i, repeats[i] times.
Tensor repeated_indices(const Tensor& repeats, std::optional<Index> output_size = {});

}  // namespace rushlight
