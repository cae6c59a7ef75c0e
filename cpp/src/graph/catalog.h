// Every op that a graph can hold, by name. Each is rebuilt through its public function, so the
// attributes from a file pass the same checks as a user's arguments.
#pragma once

#include "backend/kernels.h"
#include "rushlight/graph.h"
#include "rushlight/nn/functional.h"

namespace rushlight {

// The limits that docs/file-format.md states, at the batch size that a graph names.
inline constexpr Index kMostNodes = 100'000;
inline constexpr Index kMostElements = Index{1} << 31;
inline constexpr Index kMostPlannedBytes = Index{16} << 30;
inline constexpr Index kLongestTransposedStride = 256;

bool is_in_catalog(std::string_view op);

/// Changes none of the inputs. An op without any makes its result on `device`.
Tensor apply_named(const std::string& op, const Record& attributes, Inputs inputs, Device device);

/// Of an "input" or a "full".
TensorType type_from(const Record& attributes);
nn::ConvOptions conv_options_from(const Record& attributes);
/// If the op is a formula of one operand.
std::optional<Activation> activation_from(const std::string& op, const Record& attributes);

}  // namespace rushlight
