#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

/// A named tuple of values and indices.
py::object pair_of(const Chosen& chosen) {
  return callbacks().values_and_indices(chosen.values, chosen.indices);
}

/// `max` and `min` have three forms: of all, along a dim, and of two tensors.
void def_extreme(py::module_& module, TensorClass& tensor, const char* name, ReduceAlong of_all,
                 Chosen (*along)(const Tensor&, Index, bool),
                 Tensor (*of_two)(const Operand&, const Operand&), const char* doc) {
  def_both(module, tensor, name, [=](const Tensor& x) { return of_all(x, {}, false); }, doc);
  def_both(
      module, tensor, name, [=](const Tensor& x, const Tensor& other) { return of_two(x, other); },
      "other"_a);
  def_both(
      module, tensor, name,
      [=](const Tensor& x, Index dim, bool keepdim) { return pair_of(along(x, dim, keepdim)); },
      "dim"_a, "keepdim"_a = false);
}

void def_spread(py::module_& module, TensorClass& tensor, const char* name,
                Tensor (*spread)(const Tensor&, const Dims&, double, bool), const char* doc) {
  def_both(
      module, tensor, name,
      [=](const Tensor& x, const py::object& dim, bool unbiased, bool keepdim,
          std::optional<double> correction) {
        if (py::isinstance<py::bool_>(dim))
          return spread(x, {}, dim.cast<bool>() ? 1 : 0, keepdim);  // x.var(False)
        return spread(x, dim.is_none() ? Dims() : dims_from(py::make_tuple(dim)),
                      correction.value_or(unbiased ? 1 : 0), keepdim);
      },
      "dim"_a = py::none(), "unbiased"_a = true, "keepdim"_a = false, py::kw_only(),
      "correction"_a = py::none(), doc);
}

void bind_orderings(py::module_& module, TensorClass& tensor) {
  def_extreme(
      module, tensor, "max", amax, max, maximum,
      "The greatest value; or, given `dim`, (values, indices); or, given `other`, `maximum`.");
  def_extreme(module, tensor, "min", amin, min, minimum,
              "The least value; or, given `dim`, (values, indices); or, given `other`, `minimum`.");
  def_both(
      module, tensor, "topk",
      [](const Tensor& x, Index k, Index dim, bool largest, bool /*sorted*/) {
        return pair_of(topk(x, k, dim, largest));
      },
      "k"_a, "dim"_a = -1, "largest"_a = true, "sorted"_a = true,
      "The k greatest or least as (values, indices), always sorted.");
  def_both(
      module, tensor, "sort",
      [](const Tensor& x, Index dim, bool descending, bool /*stable*/) {
        return pair_of(sort(x, dim, descending));
      },
      "dim"_a = -1, "descending"_a = false, py::kw_only(), "stable"_a = false,
      "Sort to (values, indices), always stably.");
  def_both(module, tensor, "argsort", argsort, "dim"_a = -1, "descending"_a = false,
           "The indices that sort the tensor.");
}

}  // namespace

void bind_reductions(py::module_& module, TensorClass& tensor) {
  const auto along_dims = [&](const char* name, ReduceAlong function, const char* doc) {
    def_both(
        module, tensor, name,
        [=](const Tensor& x, std::optional<Dims> dims, bool keepdim, std::optional<Dims> axis,
            bool keepdims, std::optional<DType> dtype) {
          const Dims along = dims.value_or(axis.value_or(Dims()));
          return dtype ? reduce_as(*dtype, function, x, along, keepdim || keepdims)
                       : function(x, along, keepdim || keepdims);
        },
        "dim"_a = py::none(), "keepdim"_a = false, py::kw_only(), "axis"_a = py::none(),
        "keepdims"_a = false, "dtype"_a = py::none(), doc);
  };
  const auto locating = [&](const char* name, decltype(&argmax) function, const char* doc) {
    def_both(
        module, tensor, name,
        [=](const Tensor& x, std::optional<Index> dim, bool keepdim, std::optional<Index> axis) {
          return function(x, dim ? dim : axis, keepdim);
        },
        "dim"_a = py::none(), "keepdim"_a = false, py::kw_only(), "axis"_a = py::none(), doc);
  };
  along_dims("sum", sum, "The sum along some dimensions, or all. Integers and bools sum to int64.");
  along_dims("mean", mean, "The mean along some dimensions, or all.");
  along_dims("amax", amax, "The greatest values. Ties share the gradient.");
  along_dims("amin", amin, "The least values. Ties share the gradient.");
  locating("argmax", argmax,
           "Where the first greatest value is, along `dim` or in the flattened tensor.");
  locating("argmin", argmin,
           "Where the first least value is, along `dim` or in the flattened tensor.");
  along_dims("any", any, "Whether any element is nonzero.");
  along_dims("all", all, "Whether all elements are nonzero.");
  along_dims("logsumexp", logsumexp, "log(sum(exp(x))), without overflow.");
  def_both(module, tensor, "cumsum", cumsum, "dim"_a, py::kw_only(), "dtype"_a = py::none(),
           "The running sums along `dim`. Integers and bools sum to int64.");
  def_spread(module, tensor, "var", var,
             "sum((x - mean) ** 2) / (n - correction), with a correction of 1 by default.");
  def_spread(module, tensor, "std", deviation, "The square root of `var`.");
  def_both(
      module, tensor, "norm",
      [](const Tensor& x, double p, std::optional<Dims> dims, bool keepdim) {
        return norm(x, p, dims.value_or(Dims()), keepdim);
      },
      "p"_a = 2.0, "dim"_a = py::none(), "keepdim"_a = false, "sum(|x| ** p) ** (1 / p)");
  bind_orderings(module, tensor);
}

}  // namespace rushlight::python
