// The order of a recurrence's work, for every backend. A step is a product of the state and the
// hidden weight, and one pass over the gates. A projection adds one of each.
//
// The CPU's kernels include this for each instruction set, so its functions are static.
#pragma once

#include "backend/recurrence.h"

namespace rushlight {

/// Applies a function of cells.h to [rows, units]. The buffers are those of RecurrenceArgs, from
/// the first of these rows on.
struct CellPass {
  Cell cell;
  Index rows, units, step, out_stride;
  bool keeps;  ///< going forward, whether to write `gates` and `kept`
  Buffer gates, sums, bias, kept, previous, h, c, out, lengths;
};

/// The products of each step, but for their rows and results.
struct StepProducts {
  MatmulArgs hidden;
  /// With the projection or, going backward, with the last third of a GRU's weight. Else of depth
  /// 0.
  MatmulArgs other;
};

/// Null stays null.
static inline Buffer shifted(Buffer buffer, Index offset) {
  return {buffer.handle, buffer.offset + offset};
}

static inline MatmulArgs product_with(Matrices right, Index depth, Index columns, bool packed) {
  MatmulArgs product{};
  product.batch = 1;
  product.depth = right.buffer.handle != nullptr ? depth : 0;
  product.columns = columns;
  product.right = right;
  product.fusion.packed = packed;
  return product;
}

static inline StepProducts forward_products(const RecurrenceArgs& args, Index direction) {
  const RecurrenceArgs::Direction& own = args.directions[direction];
  const Index width = gate_count(args.cell) * args.units;
  return {product_with({own.weight, 0, 1, args.outputs}, args.outputs, width, args.packed),
          product_with({own.projection, 0, 1, args.units}, args.units, args.outputs, args.packed)};
}

static inline StepProducts backward_products(const RecurrenceArgs& args, Index direction) {
  const RecurrenceArgs::Direction& own = args.directions[direction];
  const auto with_gates = [&](Index first, Index count) {
    return product_with(
        {shifted(own.weight, first * args.units * args.outputs), 0, args.outputs, 1},
        count * args.units, args.outputs, false);
  };
  if (args.cell == Cell::Gru) return {with_gates(0, 2), with_gates(2, 1)};
  return {with_gates(0, gate_count(args.cell)),
          product_with({own.projection, 0, args.units, 1}, args.outputs, args.units, false)};
}

/// Takes some sequences through all their steps in one direction. No other walk depends on it.
///
/// A Machine has multiply(MatmulArgs, step), forward(CellPass) and backward(CellPass).
template <class Machine>
class RecurrentWalk {
 public:
  /// The floats of `room` for each sequence.
  static Index room_of(const RecurrenceArgs& args) {
    return (gate_count(args.cell) + 1) * args.units;
  }

  RecurrentWalk(Machine machine, const RecurrenceArgs& args, Index direction, Index first,
                Index last, const StepProducts& products, Buffer room)
      : machine_(machine),
        args_(args),
        own_(args.directions[direction]),
        direction_(direction),
        first_(first),
        last_(last),
        width_(gate_count(args.cell) * args.units),
        products_(products),
        sums_(room),
        unprojected_(shifted(room, (last - first) * width_)) {}

  void forward() {
    for_each_step(direction_ == 1, [&](CellPass pass, Index /*row*/) {
      multiply(products_.hidden, pass, pass.h, args_.outputs, sums_);
      if (own_.projection.handle == nullptr) return machine_.forward(pass);
      machine_.forward(before_projection(pass));
      multiply(products_.other, pass, unprojected_, args_.units, sums_);
      machine_.forward(after_projection(pass, {}));
    });
  }

  void backward(Buffer projected) {
    for_each_step(direction_ == 0, [&](CellPass pass, Index row) {
      if (own_.projection.handle == nullptr) {
        machine_.backward(pass);
      } else {
        const Buffer whole = shifted(projected, row * args_.outputs);
        machine_.backward(after_projection(pass, whole));
        multiply(products_.other, pass, whole, args_.outputs, unprojected_);
        machine_.backward(before_projection(pass));
      }
      if (args_.cell != Cell::Gru)
        return multiply(products_.hidden, pass, pass.gates, width_, pass.h);
      multiply(products_.hidden, pass, pass.gates, width_, pass.h, Write::Add);
      multiply(products_.other, pass, pass.kept, args_.units, pass.h, Write::Add);
    });
  }

 private:
  /// Calls body(pass, its first row) for each step that one of the sequences has.
  template <class Body>
  void for_each_step(bool from_end, const Body& body) const {
    const Index state = direction_ * args_.batch + first_;
    const Index out_stride = args_.direction_count * args_.outputs;
    for (Index count = 0, passed = 0; count < args_.steps; ++count) {
      const Index step = from_end ? args_.steps - 1 - count : count;
      const Index size = args_.batch_sizes != nullptr ? args_.batch_sizes[step] : args_.batch;
      const Index row = (from_end ? args_.rows - passed - size : passed) + first_;
      passed += size;
      if (size <= first_) continue;
      body({.cell = args_.cell,
            .rows = (size < last_ ? size : last_) - first_,
            .units = args_.units,
            .step = step,
            .out_stride = out_stride,
            .keeps = own_.previous.handle != nullptr,
            .gates = shifted(own_.gates, row * width_),
            .sums = sums_,
            .bias = own_.bias,
            .kept = shifted(own_.kept, row * args_.units),
            .previous = shifted(own_.previous, row * args_.outputs),
            .h = shifted(args_.h, state * args_.outputs),
            .c = shifted(args_.c, state * args_.units),
            .out = shifted(args_.out, row * out_stride + direction_ * args_.outputs),
            .lengths = shifted(args_.lengths, first_)},
           row);
    }
  }

  void multiply(MatmulArgs& product, const CellPass& pass, Buffer left, Index left_stride,
                Buffer out, Write write = Write::Overwrite) const {
    product.rows = pass.rows;
    product.left = {left, 0, left_stride, 1};
    product.out = out;
    product.write = write;
    machine_.multiply(product, pass.step);
  }

  CellPass before_projection(CellPass pass) const {
    pass.h = unprojected_;
    pass.previous = pass.out = {};
    return pass;
  }

  CellPass after_projection(CellPass pass, Buffer gradient) const {
    pass.cell = Cell::Projection;
    pass.units = args_.outputs;
    pass.keeps = false;
    pass.gates = gradient;
    pass.bias = pass.kept = pass.c = {};
    return pass;
  }

  Machine machine_;
  const RecurrenceArgs& args_;
  const RecurrenceArgs::Direction& own_;
  Index direction_, first_, last_, width_;
  StepProducts products_;
  Buffer sums_, unprojected_;
};

}  // namespace rushlight
