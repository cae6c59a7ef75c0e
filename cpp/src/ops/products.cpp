#include "array/compute.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/derivatives.h"
#include "rushlight/nn/functional.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// All axes but the last, merged into rows.
Array as_matrix(const Array& array) {
  if (array.rank() == 2) return array;
  return reshaped(array,
                  {array.shape().slice(0, array.rank() - 1).product(), array.shape().back()});
}

/// The dtype of a product with this operand: its own if it is of floats or of wide integers.
DType product_dtype(DType dtype) {
  const bool is_multiplied = traits_of(dtype).takes_arithmetic && size_of(dtype) > 1;
  return is_multiplied ? dtype : DType::Float32;
}

class Linear final : public Op {
 public:
  std::string_view name() const override { return "linear"; }

  Array forward(ForwardCall& call) const override {
    const Array& input = call.input(0);
    const Array& weight = call.input(1);
    const DType dtype = product_dtype(weight.dtype());
    check_float(name(), "the input", input, dtype);
    check_float(name(), "the weight", weight, dtype);
    if (input.rank() == 0 || weight.rank() != 2) {
      fail(ErrorKind::Shape,
           "linear: the input needs a dimension and the weight needs two, but they have shapes ",
           input.shape(), " and ", weight.shape());
    }
    if (input.shape().back() != weight.size(1)) {
      fail(ErrorKind::Shape, "linear: input has ", input.shape().back(), " features (shape ",
           input.shape(), ") but the weight expects ", weight.size(1), " (shape ", weight.shape(),
           ")");
    }
    check_optional_vector(name(), "the bias", call.input(2), weight.size(0), dtype);

    const Array rows = as_matrix(input);
    Array result = floats_beside(input, input.shape().with(input.rank() - 1, weight.size(0)));
    multiply(result, rows, weight.transposed(), contiguous(call.input(2)));
    call.keep({call.wants(1) ? rows : Array(), call.wants(0) ? weight : Array()});
    return result;
  }

  void backward(BackwardCall& call) const override {
    const Array gradient = as_matrix(call.gradient(Dims::ascending(call.gradient().rank())));
    if (call.wants(0)) {
      call.write(0, Dims::ascending(call.gradient().rank()), [&](const Array& to, Write write) {
        multiply(to, gradient, call.kept(1), {}, write);
      });
    }
    if (call.wants(1)) {
      // The gradient of a transposed weight is written as that lies.
      const bool is_transposed = call.input_order(1) == Dims{1, 0};
      call.write(1, call.input_order(1), [&](const Array& to, Write write) {
        if (is_transposed)
          return multiply(to.transposed(), call.kept(0).transposed(), gradient, {}, write);
        multiply(to, gradient.transposed(), call.kept(0), {}, write);
      });
    }
    if (call.wants(2)) call.give(2, summed_to(gradient, call.input_shape(2)));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    if (call.wants(0))
      call.give(0, nn::linear(gradient, transpose(call.as_input(1, call.kept(1)), 0, 1)));
    if (call.wants(1)) {
      const Array& rows = call.kept(0);
      const Dims shape = gradient.shape().with(gradient.rank() - 1, rows.size(1));
      const Tensor input = call.as_input(0, reshaped(rows, shape));
      call.give(1, matmul(transpose(reshape(gradient, {rows.size(0), gradient.size(-1)}), 0, 1),
                          reshape(input, rows.shape())));
    }
    if (call.wants(2)) call.give(2, summed_to(gradient, call.input_shape(2)));
  }
};

/// Of two stacks of matrices, whose leading axes broadcast.
Array stack_product(const Array& left, const Array& right) {
  const auto leading = [](const Array& array) { return array.shape().slice(0, array.rank() - 2); };
  const Dims stack = broadcast_shapes("matmul", leading(left), leading(right));
  const auto stacked = [&](Index rows, Index columns) {
    return stack.with_inserted(stack.size(), rows).with_inserted(stack.size() + 1, columns);
  };
  const auto flat_stack = [&](const Array& array) {
    const Index rows = array.size(array.rank() - 2);
    const Index columns = array.shape().back();
    return reshaped(array.expanded(stacked(rows, columns)), {stack.product(), rows, columns});
  };
  Array result = floats_beside(left, stacked(left.size(left.rank() - 2), right.shape().back()));
  multiply(result, flat_stack(left), flat_stack(right));
  return result;
}

class Matmul final : public Op {
 public:
  std::string_view name() const override { return "matmul"; }

  Array forward(ForwardCall& call) const override {
    call.keep({call.wants(1) ? call.input(0) : Array(), call.wants(0) ? call.input(1) : Array()});
    return stack_product(call.input(0), call.input(1));
  }

  void backward(BackwardCall& call) const override {
    const Array& gradient = call.gradient();
    if (call.wants(0)) {
      call.give(0,
                summed_to(stack_product(gradient, call.kept(1).transposed()), call.input_shape(0)));
    }
    if (call.wants(1)) {
      call.give(1,
                summed_to(stack_product(call.kept(0).transposed(), gradient), call.input_shape(1)));
    }
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor& gradient = call.gradient();
    const auto transposed = [&](Index input) {
      return transpose(call.as_input(input, call.kept(input)), -2, -1);
    };
    if (call.wants(0))
      call.give(0, summed_to(matmul(gradient, transposed(1)), call.input_shape(0)));
    if (call.wants(1))
      call.give(1, summed_to(matmul(transposed(0), gradient), call.input_shape(1)));
  }
};

}  // namespace

Tensor nn::linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  return apply_op<Linear>({input, weight, bias});
}

Tensor matmul(const Tensor& left, const Tensor& right) {
  const DType dtype = product_dtype(promote(left.dtype(), right.dtype()));
  check_float("matmul", "the left operand", left.array(), dtype);
  check_float("matmul", "the right operand", right.array(), dtype);
  if (left.rank() == 0 || right.rank() == 0 ||
      left.size(-1) != right.size(right.rank() > 1 ? -2 : 0)) {
    fail(ErrorKind::Shape, "matmul: the columns of the left operand (shape ", left.shape(),
         ") must be as many as the rows of the right one (shape ", right.shape(), ")");
  }
  if (right.rank() == 1) return squeeze(nn::linear(left, unsqueeze(right, 0)), -1);
  // A stack times one matrix is a single tall product.
  if (right.rank() == 2 && left.rank() != 2) return nn::linear(left, transpose(right, 0, 1));
  if (left.rank() == 1) return squeeze(matmul(unsqueeze(left, 0), right), -2);
  return apply_op<Matmul>({left, right});
}

CatalogEntries products_entries() {
  return {{"linear", "x weight bias?", "",
           [](const StoredCall& c) { return nn::linear(c[0], c[1], c[2]); }},
          {"matmul", "left right", "", [](const StoredCall& c) { return matmul(c[0], c[1]); }}};
}

}  // namespace rushlight
