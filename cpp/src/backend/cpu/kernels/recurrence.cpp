// The steps of backend/recurrence_steps.h. Threads share them in one of two ways:
//   by sequences   each takes some sequences, in one direction, through all steps, and never waits
//   by columns     each keeps a part of the weight in its cache, and they meet at every step
// Neither has an effect on any sum, so the choice may follow the thread count.
#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/step_product.h"
#include "backend/recurrence_steps.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// As exact as sigmoid(), in half the time: its power of two can neither overflow nor underflow.
Vec logistic(Vec x) {
  using Bits [[gnu::vector_size(sizeof(Packet))]] = std::uint32_t;
  constexpr float kRounder = 0x1.8p23F + 127;  // leaves a float's exponent field in the low bits
  constexpr float kLn2 = 0.693359375F, kRestOfLn2 = -2.12194440e-4F;
  x = packet::pmax(lesser(x, 87).lanes, Vec(-87).lanes);  // both keep a NaN
  const Vec rounded = multiply_add(x, -std::numbers::log2e_v<float>, kRounder);
  const Vec power = rounded - kRounder;
  const Vec rest = multiply_add(power, kRestOfLn2, multiply_add(power, kLn2, x));
  Vec series = 1.0F / 720;  // of exp(-rest)
  for (const float term : {-1.0F / 120, 1.0F / 24, -1.0F / 6, 0.5F, -1.0F, 1.0F})
    series = multiply_add(series, rest, term);
  return 1 / multiply_add(series, Packet(Bits(rounded.lanes) << 23), 1);
}

#include "backend/cells.h"

/// The places of one row of a CellPass. Absent ones are null.
struct Row {
  Row(const CellPass& pass, Index gates_per_unit, Index row)
      : gates(data(shifted(pass.gates, row * gates_per_unit * pass.units))),
        sums(data(shifted(pass.sums, row * gates_per_unit * pass.units))),
        kept(data(shifted(pass.kept, row * pass.units))),
        previous(data(shifted(pass.previous, row * pass.units))),
        h(data(shifted(pass.h, row * pass.units))),
        c(data(shifted(pass.c, row * pass.units))),
        out(data(shifted(pass.out, row * pass.out_stride))) {}

  float *gates, *sums, *kept, *previous, *h, *c, *out;
};

template <Cell Kind, void (*Step)(Unit*)>
[[gnu::flatten]] void forward_rows(const CellPass& pass, Range rows) {
  constexpr Index kGates = gate_count(Kind);
  const Index units = pass.units;
  const bool keeps = pass.keeps;
  const float* bias = data(pass.bias);
  const Index* lengths = data<Index>(pass.lengths);
  for (Index row = rows.first; row < rows.last; ++row) {
    const Row at(pass, kGates, row);
    if (lengths != nullptr && lengths[row] <= pass.step) {
      if (at.out != nullptr) fill(at.out, units, 0);
      continue;
    }
    for_each_vector(units, [&](Index i, auto lanes) {
      Unit unit;
#pragma GCC unroll 4
      for (Index gate = 0; gate < kGates; ++gate) {
        const Index column = gate * units + i;
        if (Kind != Cell::Projection) unit.gates[gate] = lanes.load(at.gates + column);
        unit.sums[gate] = lanes.load(at.sums + column);
        if (bias != nullptr) unit.sums[gate] += lanes.load(bias + column);
      }
      if (at.previous != nullptr) lanes.store(at.previous + i, lanes.load(at.h + i));
      if (Kind == Cell::Gru) unit.h = lanes.load(at.h + i);
      if (Kind == Cell::Lstm) unit.c = lanes.load(at.c + i);
      Step(&unit);
      lanes.store(at.h + i, unit.h);
      if (Kind == Cell::Lstm) lanes.store(at.c + i, unit.c);
      if (at.out != nullptr) lanes.store(at.out + i, unit.h);
      if (Kind == Cell::Projection || !keeps) return;
#pragma GCC unroll 4
      for (Index gate = 0; gate < kGates; ++gate)
        lanes.store(at.gates + gate * units + i, unit.gates[gate]);
      if (kGates > 1) lanes.store(at.kept + i, unit.kept);
    });
  }
}

template <Cell Kind, void (*Step)(Unit*)>
[[gnu::flatten]] void backward_rows(const CellPass& pass, Range rows) {
  constexpr Index kGates = gate_count(Kind);
  const Index units = pass.units;
  for (Index row = rows.first; row < rows.last; ++row) {
    const Row at(pass, kGates, row);
    for_each_vector(units, [&](Index i, auto lanes) {
      Unit unit;
#pragma GCC unroll 4
      for (Index gate = 0; gate < kGates; ++gate) {
        if (Kind != Cell::Projection) unit.gates[gate] = lanes.load(at.gates + gate * units + i);
      }
      unit.h = lanes.load(at.h + i);
      if (at.out != nullptr) unit.h += lanes.load(at.out + i);
      if (kGates > 1) unit.kept = lanes.load(at.kept + i);
      if (Kind == Cell::Gru) unit.previous = lanes.load(at.previous + i);
      if (Kind == Cell::Lstm) unit.c = lanes.load(at.c + i);
      Step(&unit);
#pragma GCC unroll 4
      for (Index gate = 0; gate < kGates; ++gate)
        lanes.store(at.gates + gate * units + i, unit.gates[gate]);
      if (kGates > 1) lanes.store(at.kept + i, unit.kept);
      if (Kind == Cell::Gru) lanes.store(at.h + i, unit.h);
      if (Kind == Cell::Lstm) lanes.store(at.c + i, unit.c);
    });
  }
}

using CellRows = void (*)(const CellPass&, Range);

// Both are in the order of Cell.
constexpr CellRows kForward[]{
    forward_rows<Cell::Tanh, tanh_forward>, forward_rows<Cell::Relu, relu_forward>,
    forward_rows<Cell::Lstm, lstm_forward>, forward_rows<Cell::Gru, gru_forward>,
    forward_rows<Cell::Projection, projection_forward>};
constexpr CellRows kBackward[]{
    backward_rows<Cell::Tanh, tanh_backward>, backward_rows<Cell::Relu, relu_backward>,
    backward_rows<Cell::Lstm, lstm_backward>, backward_rows<Cell::Gru, gru_backward>,
    backward_rows<Cell::Projection, projection_backward>};

constexpr double kCyclesPerGateVector = 16;

/// Estimates the cycles of a step's product on one core. Few rows wait for the weight, and longer
/// if it is too large for the caches.
double step_cycles(Index rows, Index depth, Index columns) {
  constexpr Index kCachedFloats = 2'000'000;
  return product_cycles(max(rows, depth * columns > kCachedFloats ? 6 : 3), depth, columns);
}

/// For a RecurrentWalk.
struct Machine {
  /// Every other step takes the panels in reverse, and so starts with those still in the cache.
  [[gnu::noinline]] void multiply(const MatmulArgs& args, Index step) const {
    if (!args.fusion.packed || args.columns < kLanes) return matmul(args);
    const Panels panels(args.columns);
    if (!shares_steps) return multiply_panels(args, panels, {0, panels.count}, step % 2 == 1);
    const Index shares = min(panels.count, available_threads());
    parallel_for(shares, step_cycles(args.rows, args.depth, args.columns), [&](Index share) {
      multiply_panels(args, panels, part_of(panels.count, share, shares), step % 2 == 1);
    });
  }

  void forward(const CellPass& pass) const { run(kForward, pass); }
  void backward(const CellPass& pass) const { run(kBackward, pass); }

  [[gnu::noinline]] void run(const CellRows* of_cells, const CellPass& pass) const {
    const CellRows rows = of_cells[static_cast<int>(pass.cell)];
    if (!shares_steps) return rows(pass, {0, pass.rows});
    parallel_ranges(pass.rows, cycles_for(gate_count(pass.cell) * pass.units, kCyclesPerGateVector),
                    [&](Range range) { rows(pass, range); });
  }

  bool shares_steps;  ///< among the threads. If not, the walk is one thread's alone
};

/// Whether the product's weight is packed, once this returns.
bool pack(MatmulArgs& product, Index steps, Scratch& scratch) {
  constexpr Index kFewestSteps = 3;  // that repay the packing
  if (product.depth == 0 || product.fusion.packed) return true;
  if (steps < kFewestSteps) return false;
  const Index floats = pack_matrix(product, {});
  if (2 * floats > workspace_floats()) return false;
  const Buffer packed{scratch.take<float>(floats), 0};
  pack_matrix(product, packed);
  product.right.buffer = packed;
  return product.fusion.packed = true;
}

/// Whether a step is sooner done by sequences, in that many blocks, than by columns.
bool prefers_sequences(const RecurrenceArgs& args, const MatmulArgs& product, Index blocks) {
  constexpr double kMeetingCycles = 5000, kCyclesPerFloatMoved = 4;
  const Index threads = min(available_threads(), Panels(product.columns).count);
  const auto turns = ceil_div(args.direction_count * blocks, available_threads());
  const double by_sequences =
      static_cast<double>(turns) *
      step_cycles(ceil_div(args.batch, blocks), product.depth, product.columns);
  const double by_columns =
      step_cycles(args.batch, product.depth, ceil_div(product.columns, threads)) + kMeetingCycles +
      static_cast<double>(args.batch * (product.depth + product.columns)) * kCyclesPerFloatMoved;
  return by_sequences <= static_cast<double>(args.direction_count) * by_columns;
}

/// One of `blocks` runs of the sequences, which have about equally many rows.
Range block_of(const RecurrenceArgs& args, Index block, Index blocks) {
  if (args.batch_sizes == nullptr) return part_of(args.batch, block, blocks);
  const Range rows = part_of(args.rows, block, blocks);
  Range sequences{0, 0};
  for (Index passed = 0, length = args.steps; passed < rows.last; passed += length) {
    while (args.batch_sizes[length - 1] <= sequences.last) --length;
    if (passed < rows.first) ++sequences.first;
    ++sequences.last;
  }
  return sequences;
}

/// Keeps a part of h or c in this thread's scratch. In place, a core's prefetches would reach the
/// next part, and take it from the core that writes it at every step.
class OwnState {
 public:
  OwnState(Buffer whole, Index first, Index count, Scratch& scratch)
      : part_(data(shifted(whole, first))), count_(part_ != nullptr ? count : 0) {
    if (part_ != nullptr) buffer = {scratch.take<float>(count), -first};
    copy_run(static_cast<float*>(buffer.handle), part_, count_);
  }
  OwnState(const OwnState&) = delete;
  OwnState& operator=(const OwnState&) = delete;
  ~OwnState() { copy_run(part_, static_cast<float*>(buffer.handle), count_); }

  Buffer buffer{};  ///< stands for the whole

 private:
  float* part_;
  Index count_;
};

/// Calls go(walk, direction) for walks that cover all sequences and directions.
template <class Go>
void walk_all(const RecurrenceArgs& args, StepProducts (*products_of)(const RecurrenceArgs&, Index),
              const Go& go) {
  Scratch scratch;
  StepProducts products[2];
  bool is_packed = true;  // if not, matmul() chooses a method by the rows, which then stay together
  for (Index direction = 0; direction < args.direction_count; ++direction) {
    products[direction] = products_of(args, direction);
    is_packed &= pack(products[direction].hidden, args.steps, scratch);
    is_packed &= pack(products[direction].other, args.steps, scratch);
  }
  const auto walk = [&](Machine machine, Index direction, Range sequences) {
    Scratch own;
    const Buffer room{own.take<float>(sequences.size() * RecurrentWalk<Machine>::room_of(args)), 0};
    const Index first = direction * args.batch + sequences.first;
    const OwnState h(args.h, first * args.outputs, sequences.size() * args.outputs, own);
    const OwnState c(args.c, first * args.units, sequences.size() * args.units, own);
    RecurrenceArgs local = args;
    local.h = h.buffer;
    local.c = c.buffer;
    go(RecurrentWalk(machine, local, direction, sequences.first, sequences.last,
                     products[direction], room),
       direction);
  };

  const MatmulArgs& product = products[0].hidden;
  const Index threads = available_threads();
  const Index blocks = min(args.batch, threads / gcd(threads, args.direction_count));
  if (is_packed && prefers_sequences(args, product, blocks)) {
    const double row_cycles = product_cycles(1, product.depth, product.columns) +
                              cycles_for(gate_count(args.cell) * args.units, kCyclesPerGateVector);
    parallel_for(args.direction_count * blocks,
                 static_cast<double>(args.direction_count * args.rows) * row_cycles,
                 [&](Index piece) {
                   const Range sequences = block_of(args, piece % blocks, blocks);
                   if (sequences.size() > 0)
                     walk({.shares_steps = false}, piece / blocks, sequences);
                 });
    return;
  }
  const auto by_columns = [&] {
    for (Index direction = 0; direction < args.direction_count; ++direction)
      walk({.shares_steps = true}, direction, {0, args.batch});
  };
  args.steps > 1 ? run_as_long_work(by_columns) : by_columns();
}

}  // namespace

void recurrence(const RecurrenceArgs& args) {
  walk_all(args, forward_products, [](auto walk, Index /*direction*/) { walk.forward(); });
}

void recurrence_gradient(const RecurrenceGradientArgs& args) {
  walk_all(args.layer, backward_products,
           [&](auto walk, Index direction) { walk.backward(args.projected[direction]); });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
