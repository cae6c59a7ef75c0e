#include "ops/derivatives.h"

#include "array/stand_in.h"
#include "autograd/strides.h"
#include "ops/symbol.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// One kernel call for a term that is linear in g: a derivative, or the formula `product`. Its
/// other gradients come from differentiating the term's text. Inputs: g, x and y.
class LinearTerm final : public Op {
 public:
  explicit LinearTerm(const Expression& term) : term_(term) {}

  std::string_view name() const override { return "derivative"; }

  Array forward(ForwardCall& call) const override {
    Dims shape;
    for (const Array& input : call.inputs()) shape = broadcast_shapes(name(), shape, input.shape());
    Dims order = Dims::ascending(shape.size());
    for (const Array& input : call.inputs()) {
      if (input.shape() == shape && !input.is_broadcast()) order = input.order();
    }
    const Array& g = call.input(kG);
    Array result = floats_beside(g, shape, order);
    evaluate(term_, {call.input(kX), call.input(kY), g}, result);
    call.keep({call.wants(kX) || call.wants(kY) ? g : Array(), call.input(kX), call.input(kY)});
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    return elementwise_strides(inputs, shape);
  }

  void backward(BackwardCall& call) const override {
    const Array& gradient = call.gradient();
    for (const Index input : {kX, kY}) {
      if (!call.wants(input)) continue;
      const Symbol slope =
          slope_along(input, {Tensor(call.kept(kG)), Tensor(call.kept(kX)), Tensor(call.kept(kY))},
                      Tensor(gradient));
      if (slope.is_zero()) {
        call.give(input, broadcast_zeros(call.input_shape(input), gradient.device()).array());
        continue;
      }
      const Product product = slope.as_product(gradient);
      give_term(
          call, input, product.term(),
          {physical(product.x.array()), physical(product.y.array()), physical(product.g.array())});
    }
    if (call.wants(kG))
      give_term(call, kG, term_, {call.kept(kX), call.kept(kY), gradient}, gradient);
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    const auto variable = [&](Index input) { return call.as_input(input, call.kept(input)); };
    for (const Index input : {kX, kY}) {
      if (!call.wants(input)) continue;
      const Symbol slope = slope_along(input, {variable(kG), variable(kX), variable(kY)}, gradient);
      const Dims& shape = call.input_shape(input);
      call.give(input, slope.is_zero() ? broadcast_zeros(shape, gradient.device())
                                       : summed_to(slope.value(gradient.array()), shape));
    }
    if (call.wants(kG)) {
      call.give(kG, summed_to(derivative(term_, variable(kX), variable(kY), gradient),
                              call.input_shape(kG)));
    }
  }

 private:
  static constexpr Index kG = 0, kX = 1, kY = 2;

  Symbol slope_along(Index input, const std::array<Tensor, 3>& inputs,
                     const Tensor& gradient) const {
    const std::array variables{Symbol(inputs[kG]), Symbol(inputs[kX]), Symbol(inputs[kY])};
    return Symbol::of(term_, variables[kX], variables[kY], variables[kG])
        .slope(variables[input], Symbol(gradient));
  }

  Expression term_;
};

}  // namespace

void give_term(BackwardCall& call, Index input, const Expression& term, const Variables& variables,
               const Array& spare) {
  const auto kernel = [&](const Array& to, Write write) { evaluate(term, variables, to, write); };
  const Dims& shape = call.input_shape(input);
  if (shape == call.gradient().shape())
    return call.write(input, call.input_order(input), kernel, spare);
  const Array unsummed = empty_like(call.gradient(), call.gradient().dtype());
  kernel(unsummed, Write::Overwrite);
  call.give(input, summed_to(unsummed, shape));
}

Tensor derivative(const Expression& term, const Tensor& x, const Tensor& y, const Tensor& g) {
  return apply_op<LinearTerm>({g, x, y}, term);
}

Tensor summed_to(const Tensor& x, const Dims& shape) {
  if (x.shape() == shape) return x;
  return reshape(sum(x, broadcast_axes(shape, x.shape()), true), shape);
}

Tensor broadcast_zeros(const Dims& shape, Device device) {
  return Tensor(constant(0.0, device).expanded(shape));
}

}  // namespace rushlight
