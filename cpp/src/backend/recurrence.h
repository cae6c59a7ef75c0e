#pragma once

#include "backend/kernels.h"

namespace rushlight {

/// The formulas are in cells.h. Projection only hands a projected h on, and is no layer's cell.
enum class Cell : std::uint8_t { Tanh, Relu, Lstm, Gru, Projection };

[[gnu::always_inline]] constexpr Index gate_count(Cell cell) {
  return cell == Cell::Lstm ? 4 : cell == Cell::Gru ? 3 : 1;
}

/// One layer, in one direction or both. All is dense, and has a row for each step of each sequence,
/// step after step. The input's product is already in `gates`.
struct RecurrenceArgs {
  struct Direction {
    Buffer weight;      ///< [gate_count * units, outputs]
    Buffer bias;        ///< [gate_count * units], optional
    Buffer projection;  ///< [outputs, units], optional
    Buffer gates;       ///< [rows, gate_count * units]

    // Only with `previous` does the kernel write these, and leave the gates' values in `gates`.
    Buffer previous;  ///< [rows, outputs]: h before the step
    Buffer kept;      ///< [rows, units], for Lstm and Gru
  };

  Cell cell;
  Index steps, batch, rows;
  Index units, outputs;      ///< the widths of c and of h
  const Index* batch_sizes;  ///< on the host: the rows of each step. Null if each has `batch`
  Buffer lengths;  ///< Int64 [batch], optional. Beyond its length, a sequence rests and gives zeros
  bool packed;     ///< whether the weights are what `pack_matrix` wrote of their transposes
  Index direction_count;
  Direction directions[2];
  Buffer h, c;  ///< [direction_count, batch, outputs or units]: the state, advanced in place
  Buffer out;   ///< [rows, direction_count * outputs]

  void list_buffers(auto visit) {
    visit(lengths, h, c, out);
    for (Direction& own : directions)
      visit(own.weight, own.bias, own.projection, own.gates, own.previous, own.kept);
  }
};

/// In `layer`, which has no lengths and is not packed, `out`, `h` and `c` hold gradients. The first
/// is optional, and the others are taken back to the first state. `gates` and `kept` are
/// overwritten as cells.h says.
struct RecurrenceGradientArgs {
  RecurrenceArgs layer;
  Buffer projected[2];  ///< [rows, outputs], with a projection: gets the whole gradient of each h
};

}  // namespace rushlight
