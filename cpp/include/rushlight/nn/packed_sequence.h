// Batches of sequences of unequal lengths, as in torch.nn.utils.rnn.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight::nn {

/// Sequences without padding: step 0 of each, longest first, then step 1 of each that has one, ...
struct PackedSequence {
  /// How many sequences have each step. Fails unless the fields fit together.
  std::vector<Index> checked_batch_sizes(std::string_view op) const;

  Tensor data;
  Tensor batch_sizes;  ///< Int64, on the CPU
  /// The place in the batch of each sorted sequence, and the inverse. Undefined if it was sorted.
  Tensor sorted_indices = {}, unsorted_indices = {};

  /// The shapes in a graph cannot follow the values of the lengths. So in a pass that is being
  /// traced, these stand for the fields above: (time, batch, ...) and (batch).
  Tensor padded = {}, lengths = {};
};

struct PaddedSequences {
  Tensor padded;
  Tensor lengths;  ///< Int64, on the CPU
};

/// Stacks sequences of shape (length, ...) as (time, batch, ...). `padding_side` may be "left".
Tensor pad_sequence(Inputs sequences, bool batch_first = false, double padding_value = 0,
                    std::string_view padding_side = "right");
/// Views of `padded`.
std::vector<Tensor> unpad_sequence(const Tensor& padded, const Tensor& lengths,
                                   bool batch_first = false);

/// With `enforce_sorted`, the lengths must not rise.
PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths,
                                    bool batch_first = false, bool enforce_sorted = true);
/// Pads to `total_length`, or else to the longest. The batch gets its order back.
PaddedSequences pad_packed_sequence(const PackedSequence& sequence, bool batch_first = false,
                                    double padding_value = 0,
                                    std::optional<Index> total_length = {});

PackedSequence pack_sequence(Inputs sequences, bool enforce_sorted = true);
std::vector<Tensor> unpack_sequence(const PackedSequence& sequence);

}  // namespace rushlight::nn
