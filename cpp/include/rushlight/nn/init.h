// Initial weights. Each function fills its tensor in place, records nothing, and returns the
// tensor.
#pragma once

#include <cstdint>
#include <string_view>

#include "rushlight/tensor.h"

namespace rushlight::nn::init {

enum class Fan : std::uint8_t { In, Out };

/// How many inputs or outputs meet in one unit of a weight shaped (out, in, ...).
Index fan_of(const Tensor& weight, Fan fan);
/// The factor that keeps the variance through a nonlinearity. `slope` is leaky_relu's.
double calculate_gain(std::string_view nonlinearity, double slope = 0.01);

Tensor constant_(const Tensor& tensor, Scalar value);
Tensor uniform_(const Tensor& tensor, double low = 0, double high = 1);
Tensor normal_(const Tensor& tensor, double mean = 0, double deviation = 1);

/// Variance 2 gain² / (fan in + fan out).
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1);
Tensor xavier_normal_(const Tensor& tensor, double gain = 1);

/// He's weights: variance gain² / fan.
Tensor kaiming_uniform_(const Tensor& tensor, double slope = 0, Fan fan = Fan::In,
                        std::string_view nonlinearity = "leaky_relu");
Tensor kaiming_normal_(const Tensor& tensor, double slope = 0, Fan fan = Fan::In,
                       std::string_view nonlinearity = "leaky_relu");

}  // namespace rushlight::nn::init
