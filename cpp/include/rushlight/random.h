// Random numbers are counter-based: they depend on the seed and on how many draws came before, and
// not on the number of threads.
#pragma once

#include <cstdint>
#include <optional>

#include "rushlight/ops.h"

namespace rushlight {

struct RandomState {
  std::uint64_t seed = 0;
  std::uint64_t draws = 0;  ///< each call that fills a tensor counts as one
};

/// Without a call to this, the seed comes from the system's entropy.
void manual_seed(std::uint64_t seed);
RandomState random_state();
void set_random_state(RandomState state);

/// From [low, high).
Tensor rand(const Dims& shape, double low = 0, double high = 1, Device device = {},
            DType dtype = DType::Float32);
Tensor randn(const Dims& shape, double mean = 0, double deviation = 1, Device device = {},
             DType dtype = DType::Float32);
Tensor randint(Index low, Index high, const Dims& shape, Device device = {});
Tensor randperm(Index count, Device device = {});
/// Draws positions along the last dimension of a vector or matrix, in proportion to its values.
Tensor multinomial(const Tensor& weights, Index samples, bool replacement = false);
/// By default in the shape that the two broadcast to, on their device and in their dtype.
Tensor normal(const Operand& mean, const Operand& deviation, const std::optional<Dims>& shape = {},
              std::optional<Device> device = {}, std::optional<DType> dtype = {});
/// Ones with the probabilities `p`, and zeros.
Tensor bernoulli(const Tensor& p);
Tensor bernoulli_(const Tensor& x, const Operand& p);

}  // namespace rushlight
