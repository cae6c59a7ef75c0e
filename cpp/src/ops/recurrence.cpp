#include "ops/recurrence.h"

#include "array/compute.h"
#include "autograd/backward_pass.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "rushlight/autograd.h"
#include "rushlight/ops.h"

namespace rushlight {

using namespace recurrent;

static std::string_view name_of(Cell cell) {
  return std::array{"tanh", "relu", "lstm", "gru"}[static_cast<int>(cell)];
}

namespace {

Cell cell_from(const Record& attributes) { return choice_from(attributes, "cell", Cell::Gru); }

/// A copy for the kernel to advance, or zeros.
Array state_from(const Array& given, const Dims& shape, Device device) {
  Array state = Array::empty(shape, DType::Float32, device);
  given.defined() ? copy(state, given) : fill(state, 0);
  return state;
}

/// For the kernel to overwrite. A retained graph still needs the kept values.
Array to_overwrite(const Array& kept) {
  return !kept.defined() || kept.is_exclusive() ? kept : copy_of(kept);
}

class Recurrence final : public Op {
 public:
  Recurrence(const RecurrentShape& shape, std::vector<Index> batch_sizes, bool is_packed)
      : shape_(shape), batch_sizes_(std::move(batch_sizes)), is_packed_(is_packed) {}

  std::string_view name() const override { return "recurrence"; }
  Record attributes() const override { return {{"cell", std::string(name_of(shape_.cell))}}; }

  Array forward(ForwardCall& call) const override {
    const Index batch = shape_.check(call.input(kX), call.input(kH), call.input(kC), batch_sizes_);
    std::vector<Array> inputs = call.inputs();
    inputs.resize(place_of(0, shape_.directions));  // a file may leave out the last
    for (Index place = 0; place < std::ssize(inputs); ++place) {
      if (place != kH && place != kC) inputs[place] = contiguous(inputs[place]);
      call.keep({inputs[place]});
    }
    const Array& x = inputs[kX];
    RecurrenceArgs args = describe(x, batch);
    if (inputs[kLengths].defined()) check_lengths(inputs[kLengths], args);
    const Array h = state_from(inputs[kH], {shape_.directions, batch, args.outputs}, x.device());
    const Array c =
        has_c() ? state_from(inputs[kC], h.shape().with(2, args.units), x.device()) : Array();
    Array out = floats_beside(x, x.shape().with(x.rank() - 1, shape_.directions * args.outputs));

    Work work[2];
    for (Index direction = 0; direction < shape_.directions; ++direction) {
      const auto weight = [&](Index which) -> const Array& {
        return inputs[place_of(which, direction)];
      };
      Work& own = work[direction];
      own.gates = input_product(x, weight(kWeightIh), weight(kBiasIh), args.rows);
      if (call.recording()) {
        own.previous = floats_beside(x, {args.rows, args.outputs});
        if (gate_count(shape_.cell) > 1) own.kept = floats_beside(x, {args.rows, args.units});
      }
      call.keep({own.gates, own.previous, own.kept});
      args.directions[direction] = own.with(weight(kWeightHh), weight(kBiasHh), weight(kWeightHr));
    }
    args.lengths = buffer_of(inputs[kLengths]);
    run(args, h, c, out, [&] { kernels_of(x).recurrence(args); });
    call.add_result(h);
    if (has_c()) call.add_result(c);
    return out;
  }

  void backward(BackwardCall& call) const override {
    const Array& x = call.kept(kX);
    const Index batch = batch_sizes_.empty() ? x.size(1) : batch_sizes_[0];
    RecurrenceGradientArgs args{describe(x, batch), {}};
    const Dims state{shape_.directions, batch, shape_.outputs};
    const Array of_h = state_from(call.gradient_of(1), state, x.device());
    const Array of_c =
        has_c() ? state_from(call.gradient_of(2), state.with(2, shape_.units), x.device())
                : Array();

    Work work[2];
    Array projected[2];
    for (Index direction = 0; direction < shape_.directions; ++direction) {
      const Index first = call.input_count() + 3 * direction;
      work[direction] = {to_overwrite(call.kept(first)), call.kept(first + 1),
                         to_overwrite(call.kept(first + 2))};
      const Array& projection = call.kept(place_of(kWeightHr, direction));
      if (projection.defined())
        projected[direction] = floats_beside(x, {args.layer.rows, shape_.outputs});
      args.projected[direction] = buffer_of(projected[direction]);
      args.layer.directions[direction] =
          work[direction].with(call.kept(place_of(kWeightHh, direction)), {}, projection);
    }
    run(args.layer, of_h, of_c, contiguous(call.gradient_of(0)),
        [&] { kernels_of(x).recurrence_gradient(args); });

    if (call.wants(kH)) call.give(kH, of_h);
    if (call.wants(kC)) call.give(kC, of_c);
    for (Index direction = 0; direction < shape_.directions; ++direction)
      give_products(call, direction, work[direction], projected[direction]);
  }

  /// Differentiates the composed form. It gets copies, since an operand may depend on another.
  void backward_on_tensors(TensorBackwardCall& call) const override {
    std::vector<Tensor> operands, wanted, results, gradients;
    for (Index place = 0; place < call.input_count(); ++place) {
      const Array& values = call.kept(place);
      operands.push_back(values.defined() ? clone(call.as_input(place, values)) : Tensor());
      if (call.wants(place)) wanted.push_back(operands.back());
    }
    const std::vector<Tensor> all = composed_recurrence(shape_, operands, batch_sizes_);
    for (Index result = 0; result < std::ssize(all); ++result) {
      if (!call.gradient_of(result).defined() || !all[result].requires_grad()) continue;
      results.push_back(all[result]);
      gradients.push_back(call.gradient_of(result));
    }
    const std::vector<Tensor> found = nested_grad(results, wanted, gradients, true, true);
    for (Index place = 0, next = 0; place < call.input_count(); ++place) {
      if (call.wants(place) && found[next++].defined()) call.give(place, found[next - 1]);
    }
  }

 private:
  /// One direction's arrays, as RecurrenceArgs names them.
  struct Work {
    RecurrenceArgs::Direction with(const Array& weight, const Array& bias,
                                   const Array& projection) const {
      return {buffer_of(weight), buffer_of(bias),     buffer_of(projection),
              buffer_of(gates),  buffer_of(previous), buffer_of(kept)};
    }

    Array gates, previous, kept;
  };

  bool has_c() const { return shape_.cell == Cell::Lstm; }

  RecurrenceArgs describe(const Array& x, Index batch) const {
    RecurrenceArgs args{};
    args.cell = shape_.cell;
    args.steps = batch_sizes_.empty() ? x.size(0) : std::ssize(batch_sizes_);
    args.batch = batch;
    args.rows = x.numel() / shape_.features;
    args.units = shape_.units;
    args.outputs = shape_.outputs;
    args.batch_sizes = batch_sizes_.empty() ? nullptr : batch_sizes_.data();
    args.packed = is_packed_;
    args.direction_count = shape_.directions;
    return args;
  }

  static void run(RecurrenceArgs& args, const Array& h, const Array& c, const Array& out,
                  const auto& kernel) {
    args.h = buffer_of(h);
    args.c = buffer_of(c);
    args.out = buffer_of(out);
    if (args.batch > 0) kernel();
  }

  void check_lengths(const Array& lengths, const RecurrenceArgs& args) const {
    if (lengths.dtype() != DType::Int64 || lengths.shape() != Dims{args.batch}) {
      fail(ErrorKind::Shape, shape_.name(), ": the lengths must be int64 of shape ",
           Dims{args.batch}, ", but are ", lengths.dtype(), " of shape ", lengths.shape());
    }
    if (args.batch == 0) return;
    const Array last = empty_like(lengths, DType::Int64);
    evaluate({.formula = Formula::sub, .arithmetic = DType::Int64},
             {lengths, constant(1, lengths.device())}, last);
    kernels_of(last).offsets({loop_over(last, {last}),
                              "pack_padded_sequence: the last step that a length names", args.steps,
                              1, false, Write::Overwrite});
  }

  /// For all steps at once.
  Array input_product(const Array& x, const Array& weight, const Array& bias, Index rows) const {
    const Index features = shape_.features, width = gate_count(shape_.cell) * shape_.units;
    Array gates = floats_beside(x, {rows, width});
    if (rows == 0) return gates;
    kernels_of(x).matmul({1,
                          rows,
                          features,
                          width,
                          {buffer_of(x), 0, features, 1},
                          {buffer_of(weight), 0, 1, features},
                          buffer_of(bias),
                          buffer_of(gates),
                          Write::Overwrite,
                          {is_packed_, {}, {}}});
    return gates;
  }

  /// The gradients of x and of one direction's weights, each as one product over all steps.
  void give_products(BackwardCall& call, Index direction, const Work& work,
                     const Array& projected) const {
    const auto place = [&](Index weight) { return place_of(weight, direction); };
    const auto give_product = [&](Index input, const Array& left, const Array& right) {
      if (!call.wants(input)) return;
      call.write(input, Dims::ascending(call.input_shape(input).size()),
                 [&](const Array& to, Write write) { multiply(to, left, right, {}, write); });
    };
    const Array& gates = work.gates;
    const Array& x = call.kept(kX);
    give_product(kX, gates, call.kept(place(kWeightIh)));
    give_product(place(kWeightIh), gates.transposed(),
                 reshaped(x, {gates.size(0), shape_.features}));
    if (projected.defined()) give_product(place(kWeightHr), projected.transposed(), work.kept);

    // The state's share of a GRU's last gate has a gradient of its own.
    const Index units = shape_.units, width = gates.size(1);
    const Index shared = shape_.cell == Cell::Gru ? width - units : width;
    if (call.wants(place(kWeightHh))) {
      call.write(place(kWeightHh), {0, 1}, [&](const Array& to, Write write) {
        multiply(to.sliced(0, 0, shared), gates.sliced(1, 0, shared).transposed(), work.previous,
                 {}, write);
        if (shared < width)
          multiply(to.sliced(0, shared, units), work.kept.transposed(), work.previous, {}, write);
      });
    }
    if (!call.wants(place(kBiasIh)) && !call.wants(place(kBiasHh))) return;
    Array sums = summed_to(gates, {width});
    if (call.wants(place(kBiasIh))) call.give(place(kBiasIh), sums);
    if (!call.wants(place(kBiasHh))) return;
    if (shared < width) {
      sums = copy_of(sums);
      copy(sums.sliced(0, shared, units), summed_to(work.kept, {units}));
    }
    call.give(place(kBiasHh), sums);
  }

  RecurrentShape shape_;
  std::vector<Index> batch_sizes_;
  bool is_packed_;  ///< said of the weights
};

}  // namespace

RecurrentShape::RecurrentShape(Cell kind, Inputs operands) : cell(kind) {
  const auto weight = [&](Index which, Index direction) {
    const auto place = static_cast<std::size_t>(place_of(which, direction));
    return place < operands.size() && operands[place].defined() ? operands[place].array() : Array();
  };
  const Array of_input = weight(kWeightIh, 0), of_state = weight(kWeightHh, 0);
  if (of_input.rank() != 2 || of_state.rank() != 2 || of_input.numel() == 0 ||
      of_state.numel() == 0) {
    fail(ErrorKind::Shape, name(),
         ": weight_ih and weight_hh must be matrices that are not empty, "
         "but have shapes ",
         of_input.shape(), " and ", of_state.shape());
  }
  dtype = check_real(name(), "weight_ih", of_input);
  directions = weight(kWeightIh, 1).defined() ? 2 : 1;
  features = of_input.size(1);
  units = of_input.size(0) / gate_count(cell);
  const bool projects = cell == Cell::Lstm && weight(kWeightHr, 0).defined();
  outputs = projects ? of_state.size(1) : units;

  const Index width = gate_count(cell) * units;
  const std::pair<const char*, Dims> expected[]{{"weight_ih", {width, features}},
                                                {"weight_hh", {width, outputs}},
                                                {"bias_ih", {width}},
                                                {"bias_hh", {width}},
                                                {"weight_hr", {outputs, units}}};
  for (Index number = 0; number < 2 * kWeightsPerDirection; ++number) {
    const Index which = number % kWeightsPerDirection, direction = number / kWeightsPerDirection;
    const auto& [role, shape] = expected[which];
    const Array given = weight(which, direction);
    if (direction == directions || (which == kWeightHr && !projects)) {
      if (given.defined()) fail(ErrorKind::Value, name(), ": there is a ", role, " too many");
    } else if (given.defined() || (which != kBiasIh && which != kBiasHh)) {
      check_float(name(), role, given, dtype);
      if (given.shape() != shape)
        fail(ErrorKind::Shape, name(), ": ", role, " must have shape ", shape, ", but has shape ",
             given.shape());
    }
  }
}

std::string_view RecurrentShape::name() const {
  return cell == Cell::Lstm ? "LSTM" : cell == Cell::Gru ? "GRU" : "RNN";
}

Index RecurrentShape::check(const Array& x, const Array& h, const Array& c,
                            const std::vector<Index>& batch_sizes) const {
  check_float(name(), "the input", x, dtype);
  if (x.rank() != (batch_sizes.empty() ? 3 : 2) || x.shape().back() != features || x.size(0) == 0) {
    fail(ErrorKind::Shape, name(), ": the input must be ",
         batch_sizes.empty() ? "(time, batch, " : "(rows, ", features,
         ") with at least one step, but has shape ", x.shape());
  }
  const Index batch = batch_sizes.empty() ? x.size(1) : batch_sizes[0];
  if (c.defined() && cell != Cell::Lstm) fail(ErrorKind::Value, name(), ": the state has no c");
  for (const auto& [role, state, width] : {std::tuple{"h", &h, outputs}, {"c", &c, units}}) {
    if (!state->defined()) continue;
    check_float(name(), role, *state, dtype);
    if (const Dims shape{directions, batch, width}; state->shape() != shape)
      fail(ErrorKind::Shape, name(), ": ", role, " must have shape ", shape, ", but has shape ",
           state->shape());
  }
  return batch;
}

std::vector<Tensor> recurrence(Cell cell, std::vector<Tensor> operands,
                               const std::vector<Index>& batch_sizes) {
  const RecurrentShape shape(cell, operands);
  operands.resize(place_of(0, shape.directions));
  if (operands[kLengths].defined() && (shape.dtype != DType::Float32 || is_grad_enabled())) {
    fail(ErrorKind::Unsupported,
         "freeze: a recurrent layer on a PackedSequence must be float32, "
         "and record no gradients");
  }
  if (shape.dtype == DType::Float64) return composed_recurrence(shape, operands, batch_sizes);
  return apply_op_for_all(std::make_shared<Recurrence>(shape, batch_sizes, false), operands);
}

std::shared_ptr<const Op> packed_recurrence(const Record& attributes, Inputs operands) {
  return std::make_shared<Recurrence>(RecurrentShape(cell_from(attributes), operands),
                                      std::vector<Index>(), true);
}

CatalogEntries recurrence_entries() {
  const auto apply = [](const StoredCall& c) {
    // In float64, planning would take as many ops as a file says that there are steps.
    check_float("recurrence", "the input", c[kX].array());
    return recurrence(cell_from(c), {c.inputs.begin(), c.inputs.end()});
  };
  return {{"recurrence",
           "x h? c? lengths? weight_ih weight_hh bias_ih? bias_hh? weight_hr? weight_ih_reverse? "
           "weight_hh_reverse? bias_ih_reverse? bias_hh_reverse? weight_hr_reverse?",
           "cell",
           apply,
           "One layer over (time, batch, features). `cell` is `tanh`, `relu`, `lstm` or `gru`. "
           "Results: the output, h, and an LSTM's c. Beyond its length, a sequence keeps its state "
           "and gives zeros",
           {},
           3}};
}

}  // namespace rushlight
