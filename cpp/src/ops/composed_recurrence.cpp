// A recurrent layer as other ops, step by step.
#include "ops/recurrence.h"
#include "rushlight/nn/functional.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

using namespace recurrent;

struct State {
  Tensor h, c;
};

/// `shares` are the input's share of the gates.
State advanced(Cell cell, const Tensor& shares, const State& state, Inputs weights) {
  const Tensor sums = nn::linear(state.h, weights[kWeightHh], weights[kBiasHh]);
  if (cell == Cell::Tanh) return {tanh(shares + sums), {}};
  if (cell == Cell::Relu) return {relu(shares + sums), {}};
  if (cell == Cell::Gru) {
    const std::vector<Tensor> own = chunk(shares, 3, 1), other = chunk(sums, 3, 1);
    const Tensor candidate = tanh(own[2] + sigmoid(own[0] + other[0]) * other[2]);
    const Tensor update = sigmoid(own[1] + other[1]);
    return {candidate + update * (state.h - candidate), {}};
  }
  const std::vector<Tensor> gates = chunk(shares + sums, 4, 1);
  const Tensor remembered = sigmoid(gates[1]) * state.c;
  const Tensor input = sigmoid(gates[0]);
  const Tensor c = remembered + input * tanh(gates[2]);
  const Tensor output = sigmoid(gates[3]);
  const Tensor h = output * tanh(c);
  return {weights[kWeightHr].defined() ? nn::linear(h, weights[kWeightHr]) : h, c};
}

/// Appends each step's rows. It cuts by halves, since the gradient of a cut is as large as the
/// whole.
void cut_into_steps(const Tensor& rows, std::span<const Index> sizes, std::vector<Tensor>& steps) {
  if (sizes.size() == 1) return steps.push_back(rows);
  const std::span<const Index> early = sizes.first(sizes.size() / 2);
  Index count = 0;
  for (const Index size : early) count += size;
  cut_into_steps(narrow(rows, 0, 0, count), early, steps);
  cut_into_steps(narrow(rows, 0, count, rows.size(0) - count), sizes.subspan(early.size()), steps);
}

Tensor first_rows(const Tensor& all, Index count) {
  return all.defined() && count < all.size(0) ? narrow(all, 0, 0, count) : all;
}

Tensor with_first_rows(const Tensor& all, const Tensor& first) {
  if (!all.defined() || first.size(0) == all.size(0)) return first;
  return cat(std::array{first, narrow(all, 0, first.size(0), all.size(0) - first.size(0))});
}

}  // namespace

std::vector<Tensor> composed_recurrence(const RecurrentShape& shape, Inputs operands,
                                        const std::vector<Index>& batch_sizes) {
  const auto array_of = [&](Index place) {
    return operands[place].defined() ? operands[place].array() : Array();
  };
  const Tensor& x = operands[kX];
  const Index batch = shape.check(x.array(), array_of(kH), array_of(kC), batch_sizes);
  note_plain_size(x, 0);
  const std::vector<Index> sizes =
      batch_sizes.empty() ? std::vector(x.size(0), batch) : batch_sizes;
  const Tensor rows = flatten(x, 0, -2);

  std::vector<Tensor> outputs, last_h, last_c;
  for (Index direction = 0; direction < shape.directions; ++direction) {
    const Inputs weights = operands.subspan(place_of(0, direction), kWeightsPerDirection);
    const auto first = [&](Index place, Index width) {
      return operands[place].defined() ? select(operands[place], 0, direction)
                                       : zeros({batch, width}, x.dtype(), x.device());
    };
    State state{first(kH, shape.outputs), {}};
    if (shape.cell == Cell::Lstm) state.c = first(kC, shape.units);
    std::vector<Tensor> steps;
    cut_into_steps(nn::linear(rows, weights[kWeightIh], weights[kBiasIh]), sizes, steps);
    for (std::size_t count = 0; count < steps.size(); ++count) {
      Tensor& step = steps[direction == 0 ? count : steps.size() - 1 - count];
      const State active{first_rows(state.h, step.size(0)), first_rows(state.c, step.size(0))};
      const State next = advanced(shape.cell, step, active, weights);
      state = {with_first_rows(state.h, next.h), with_first_rows(state.c, next.c)};
      step = next.h;
    }
    outputs.push_back(cat(steps));
    last_h.push_back(state.h);
    last_c.push_back(state.c);
  }
  const Tensor output = cat(outputs, 1);
  std::vector<Tensor> results{reshape(output, x.shape().with(x.rank() - 1, output.size(1)))};
  results.push_back(stack(last_h));
  if (shape.cell == Cell::Lstm) results.push_back(stack(last_c));
  return results;
}

}  // namespace rushlight
