// Triangles, sums of products, and copies that shift or repeat.
#include "rushlight/linear_algebra.h"

#include "bindings/support/bindings.h"
#include "rushlight/rearranging.h"

namespace rushlight::python {
namespace {

/// A sublist such as [0, 1, ...] as subscripts.
std::string subscripts_from(py::handle sublist) {
  constexpr Index kLetters = 26;
  constexpr const char* kWanted = "a list of ints from 0 to 51, and an ellipsis";
  if (!py::isinstance<py::list>(sublist) && !py::isinstance<py::tuple>(sublist))
    refuse_argument("a sublist", kWanted, sublist);
  std::string subscripts;
  for (const py::handle item : sublist) {
    if (item.is(py::ellipsis())) {
      subscripts += "...";
      continue;
    }
    const Index number = try_cast<Index>(item).value_or(-1);
    if (number < 0 || number >= 2 * kLetters) refuse_argument("a sublist", kWanted, sublist);
    subscripts += static_cast<char>(number < kLetters ? 'A' + number : 'a' + number - kLetters);
  }
  return subscripts;
}

/// Of (equation, a, b), (equation, [a, b]) or (a, sublist, b, sublist, sublist of the output).
Tensor einsum_of(const py::args& arguments) {
  if (arguments.size() < 2)
    fail(ErrorKind::Value, "einsum: needs an equation and at least one operand");
  std::vector<Tensor> operands;
  std::string equation;
  if (py::isinstance<py::str>(arguments[0])) {
    equation = py::str(arguments[0]);
    const bool are_listed = arguments.size() == 2 && (py::isinstance<py::list>(arguments[1]) ||
                                                      py::isinstance<py::tuple>(arguments[1]));
    const py::object given =
        are_listed ? py::object(arguments[1]) : py::object(arguments[py::slice(1, {}, {})]);
    for (const py::handle operand : given)
      operands.push_back(argument_as<Tensor>("each operand", operand));
  } else {
    for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
      operands.push_back(argument_as<Tensor>("each operand", arguments[i]));
      equation += (i > 0 ? "," : "") + subscripts_from(arguments[i + 1]);
    }
    if (arguments.size() % 2 == 1)
      equation += "->" + subscripts_from(arguments[arguments.size() - 1]);
  }
  return einsum(equation, operands);
}

void bind_products(py::module_& module, TensorClass& tensor) {
  const auto def_sum = [&](const std::string& name, decltype(&addmm) function,
                           decltype(&addmm) in_place, const char* left, const char* right) {
    def_both(module, tensor, name.c_str(), function, py::arg(left), py::arg(right), py::kw_only(),
             "beta"_a = 1, "alpha"_a = 1,
             text("beta * input + alpha * (", left, " @ ", right,
                  "). With beta=0, not even a NaN in the input counts.")
                 .c_str());
    tensor.def((name + '_').c_str(), in_place, py::arg(left), py::arg(right), py::kw_only(),
               "beta"_a = 1, "alpha"_a = 1, text("`", name, "` in place.").c_str());
  };
  def_sum("addmm", addmm, addmm_, "mat1", "mat2");
  def_sum("baddbmm", baddbmm, baddbmm_, "batch1", "batch2");
  def_both(module, tensor, "outer", outer, "vec2"_a, "result[i, j] = input[i] * vec2[j]");
  module.def("einsum", einsum_of,
             "A sum of products in Einstein's notation: einsum('bij,bjk->bik', a, b).");
}

void bind_triangles(py::module_& module, TensorClass& tensor) {
  def_both(module, tensor, "tril", tril, "diagonal"_a = 0,
           "A copy with zeros above that diagonal of the last two dimensions.");
  def_both(module, tensor, "triu", triu, "diagonal"_a = 0,
           "A copy with zeros below that diagonal of the last two dimensions.");
  tensor.def("tril_", tril_, "diagonal"_a = 0, "`tril` in place.")
      .def("triu_", triu_, "diagonal"_a = 0, "`triu` in place.");
}

void bind_rearranging(py::module_& module, TensorClass& tensor) {
  def_both(
      module, tensor, "roll",
      [](const Tensor& x, const Dims& shifts, const std::optional<Dims>& dims) {
        return roll(x, shifts, dims.value_or(Dims()));
      },
      "shifts"_a, "dims"_a = py::none(),
      "A shifted copy. What passes the end comes back at the start.");
  def_both(
      module, tensor, "repeat_interleave",
      [](const Tensor& x, const Operand& repeats, std::optional<Index> dim,
         std::optional<Index> size) {
        const std::optional<Scalar>& number = repeats.number();
        return number && !number->is_real() ? repeat_interleave(x, number->integer(), dim, size)
                                            : repeat_interleave(x, repeats.beside(x), dim, size);
      },
      "repeats"_a, "dim"_a = py::none(), py::kw_only(), "output_size"_a = py::none(),
      "Each position along `dim`, or of the flat tensor, so many times in a row.");
  module.def("repeat_interleave", repeated_indices, "repeats"_a, py::kw_only(),
             "output_size"_a = py::none(), "Each i, repeats[i] times.");
}

}  // namespace

void bind_linear_algebra(py::module_& module, TensorClass& tensor) {
  bind_triangles(module, tensor);
  bind_products(module, tensor);
  bind_rearranging(module, tensor);
}

}  // namespace rushlight::python
