// One recurrent layer over a whole sequence, in one direction or both.
#pragma once

#include "backend/recurrence.h"
#include "rushlight/op.h"

namespace rushlight {

/// The places of the operands. Only x and two weights are required.
namespace recurrent {

/// x is (time, batch, features) or, with batch sizes, the data of a PackedSequence. h and c are
/// (directions, batch, their width). Lengths are Int64 (batch), and allow no gradients.
inline constexpr Index kX = 0, kH = 1, kC = 2, kLengths = 3, kFirstWeight = 4;
/// From there on, for each direction.
inline constexpr Index kWeightIh = 0, kWeightHh = 1, kBiasIh = 2, kBiasHh = 3, kWeightHr = 4;
inline constexpr Index kWeightsPerDirection = 5;

constexpr Index place_of(Index weight, Index direction) {
  return kFirstWeight + direction * kWeightsPerDirection + weight;
}

}  // namespace recurrent

/// The sizes that a layer's weights have in common.
struct RecurrentShape {
  /// Fails unless they fit together. Looks at no other operand.
  RecurrentShape(Cell kind, Inputs operands);

  /// Fails unless x, h and c fit the weights. Returns the size of the batch.
  Index check(const Array& x, const Array& h, const Array& c,
              const std::vector<Index>& batch_sizes) const;
  /// For errors.
  std::string_view name() const;

  Cell cell;
  DType dtype;
  Index directions, features;
  Index units, outputs;  ///< the widths of c and of h
};

/// Results: every step's h, in the form of x with the directions side by side; the last h; and for
/// an LSTM the last c.
std::vector<Tensor> recurrence(Cell cell, std::vector<Tensor> operands,
                               const std::vector<Index>& batch_sizes = {});

/// The same by other ops, step by step: for float64, and for gradients that need a history.
std::vector<Tensor> composed_recurrence(const RecurrentShape& shape, Inputs operands,
                                        const std::vector<Index>& batch_sizes);

/// The op of a graph's node, for a frozen model. In place of each matrix among these weights, it
/// takes what packed_linear() makes of it.
std::shared_ptr<const Op> packed_recurrence(const Record& attributes, Inputs operands);

}  // namespace rushlight
