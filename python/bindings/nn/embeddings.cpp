// The layers and functions that look rows up in a table.
#include "bindings/nn/layer_class.h"
#include "rushlight/nn/embedding_bag.h"
#include "rushlight/nn/layers.h"

namespace rushlight::python {
namespace {

using namespace nn;

/// `norm_type` needs no check, since it counts only with a `max_norm`.
void require_plain_lookup(std::optional<double> max_norm, bool scale_grad_by_freq, bool sparse) {
  const auto require = [](const char* argument, bool is_default, const char* allowed) {
    if (!is_default) require_default(running_function(), argument, false, allowed);
  };
  require("max_norm", !max_norm, "None");
  require("scale_grad_by_freq", !scale_grad_by_freq, "False");
  require("sparse", !sparse, "False");
}

/// The weight that a constructor was given, which must have the sizes that it was given too.
Tensor given_weight(const Tensor& weight, Index rows, Index columns) {
  if (weight.shape() != Dims{rows, columns}) {
    fail(ErrorKind::Shape, running_function(), ": _weight must have shape ", Dims{rows, columns},
         ", but has shape ", weight.shape());
  }
  return to_store(weight);
}

/// `cls(rows, columns, _weight=embeddings, **options)`. No `reset_parameters` overwrites it.
py::object from_pretrained(const py::type& cls, const Tensor& embeddings, bool freeze,
                           const py::dict& options) {
  if (embeddings.rank() != 2) {
    fail(ErrorKind::Shape, "from_pretrained: the embeddings must be a matrix, but have shape ",
         embeddings.shape());
  }
  options["_weight"] = to_store(embeddings);
  py::object layer =
      call_python(cls, py::make_tuple(embeddings.size(0), embeddings.size(1)), options);
  layer.attr("weight").attr("requires_grad") = !freeze;
  return layer;
}

template <class Function, class... Extra>
void def_from_pretrained(py::handle type, Function function, const Extra&... extra) {
  const py::cpp_function method(function, py::name("from_pretrained"), py::scope(type), "cls"_a,
                                "embeddings"_a, "freeze"_a = true, extra...,
                                "A layer whose weight shares the memory of `embeddings`.");
  explain_wrong_arguments(type, "from_pretrained", method);
  type.attr("from_pretrained") = py::reinterpret_steal<py::object>(PyClassMethod_New(method.ptr()));
}

void bind_embedding(py::module_& module) {
  LayerClass<Embedding> layer(module, "Embedding", "A table with one learned row for each index.");
  layer
      .init_placed(
          +[](Index rows, Index columns, std::optional<Index> padding_idx,
              std::optional<double> max_norm, double /*norm_type*/, bool scale_grad_by_freq,
              bool sparse, const MaybeTensor& weight, bool freeze) {
            require_plain_lookup(max_norm, scale_grad_by_freq, sparse);
            if (weight.defined()) {
              return new PythonLayer<Embedding>(
                  Pretrained{given_weight(weight, rows, columns), freeze}, padding_idx);
            }
            auto* made = new PythonLayer<Embedding>(rows, columns, padding_idx);
            made->weight.set_requires_grad(!freeze);
            return made;
          },
          "num_embeddings"_a, "embedding_dim"_a, "padding_idx"_a = py::none(),
          "max_norm"_a = py::none(), "norm_type"_a = 2.0, "scale_grad_by_freq"_a = false,
          "sparse"_a = false, "_weight"_a = py::none(), "_freeze"_a = false)
      .setting("num_embeddings", &Embedding::num_embeddings)
      .setting("embedding_dim", &Embedding::embedding_dim)
      .setting("padding_idx", &Embedding::padding_idx)
      .parameter("weight", &Embedding::weight);
  def_from_pretrained(
      layer.type,
      [](const py::type& cls, const Tensor& embeddings, bool freeze,
         std::optional<Index> padding_idx, std::optional<double> max_norm, double /*norm_type*/,
         bool scale_grad_by_freq, bool sparse) {
        require_plain_lookup(max_norm, scale_grad_by_freq, sparse);
        return from_pretrained(cls, embeddings, freeze,
                               py::dict("padding_idx"_a = padding_idx, "_freeze"_a = freeze));
      },
      "padding_idx"_a = py::none(), "max_norm"_a = py::none(), "norm_type"_a = 2.0,
      "scale_grad_by_freq"_a = false, "sparse"_a = false);
}

void bind_embedding_bag(py::module_& module) {
  LayerClass<EmbeddingBag> layer(module, "EmbeddingBag",
                                 "The sum, mean or maximum of the rows for each bag of indices.");
  layer
      .init_placed(
          +[](Index rows, Index columns, std::optional<double> max_norm, double /*norm_type*/,
              bool scale_grad_by_freq, const std::string& mode, bool sparse,
              const MaybeTensor& weight, bool include_last_offset,
              std::optional<Index> padding_idx) {
            require_plain_lookup(max_norm, scale_grad_by_freq, sparse);
            const BagOptions options{mode, include_last_offset, padding_idx};
            return weight.defined()
                       ? new PythonLayer<EmbeddingBag>(
                             Pretrained{given_weight(weight, rows, columns), false}, options)
                       : new PythonLayer<EmbeddingBag>(rows, columns, options);
          },
          "num_embeddings"_a, "embedding_dim"_a, "max_norm"_a = py::none(), "norm_type"_a = 2.0,
          "scale_grad_by_freq"_a = false, "mode"_a = "mean", "sparse"_a = false,
          "_weight"_a = py::none(), "include_last_offset"_a = false, "padding_idx"_a = py::none())
      .setting("num_embeddings", &EmbeddingBag::num_embeddings)
      .setting("embedding_dim", &EmbeddingBag::embedding_dim)
      .setting("mode", &EmbeddingBag::options, &BagOptions::mode)
      .setting("include_last_offset", &EmbeddingBag::options, &BagOptions::include_last_offset)
      .setting("padding_idx", &EmbeddingBag::options, &BagOptions::padding_idx)
      .parameter("weight", &EmbeddingBag::weight)
      .type.def(
          "forward",
          [](const EmbeddingBag& self, const Tensor& input, const MaybeTensor& offsets,
             const MaybeTensor& weights) {
            return embedding_bag(input, self.weight, offsets, self.options, weights);
          },
          "input"_a, "offsets"_a = py::none(), "per_sample_weights"_a = py::none(),
          "Compute one row for each bag. Call the layer itself rather than this.");
  def_from_pretrained(
      layer.type,
      [](const py::type& cls, const Tensor& embeddings, bool freeze, std::optional<double> max_norm,
         double /*norm_type*/, bool scale_grad_by_freq, const std::string& mode, bool sparse,
         bool include_last_offset, std::optional<Index> padding_idx) {
        require_plain_lookup(max_norm, scale_grad_by_freq, sparse);
        return from_pretrained(cls, embeddings, freeze,
                               py::dict("mode"_a = mode, "padding_idx"_a = padding_idx,
                                        "include_last_offset"_a = include_last_offset));
      },
      "max_norm"_a = py::none(), "norm_type"_a = 2.0, "scale_grad_by_freq"_a = false,
      "mode"_a = "mean", "sparse"_a = false, "include_last_offset"_a = false,
      "padding_idx"_a = py::none());
}

}  // namespace

void bind_embedding_layers(py::module_& module) {
  bind_embedding(module);
  bind_embedding_bag(module);
}

void bind_embedding_functions(py::module_& module) {
  module.def(
      "embedding",
      [](const Tensor& input, const Tensor& weight, std::optional<Index> padding_idx,
         std::optional<double> max_norm, double /*norm_type*/, bool scale_grad_by_freq,
         bool sparse) {
        require_plain_lookup(max_norm, scale_grad_by_freq, sparse);
        return embedding(input, weight, padding_idx);
      },
      "input"_a, "weight"_a, "padding_idx"_a = py::none(), "max_norm"_a = py::none(),
      "norm_type"_a = 2.0, "scale_grad_by_freq"_a = false, "sparse"_a = false,
      "The rows of `weight` that the indices name. The row `padding_idx` gets no gradient.");
  module.def(
      "embedding_bag",
      [](const Tensor& input, const Tensor& weight, const MaybeTensor& offsets,
         std::optional<double> max_norm, double /*norm_type*/, bool scale_grad_by_freq,
         const std::string& mode, bool sparse, const MaybeTensor& weights, bool include_last_offset,
         std::optional<Index> padding_idx) {
        require_plain_lookup(max_norm, scale_grad_by_freq, sparse);
        return embedding_bag(input, weight, offsets, {mode, include_last_offset, padding_idx},
                             weights);
      },
      "input"_a, "weight"_a, "offsets"_a = py::none(), "max_norm"_a = py::none(),
      "norm_type"_a = 2.0, "scale_grad_by_freq"_a = false, "mode"_a = "mean", "sparse"_a = false,
      "per_sample_weights"_a = py::none(), "include_last_offset"_a = false,
      "padding_idx"_a = py::none(),
      "The sum, mean or maximum of the rows of `weight` for each bag of indices. The bags are the "
      "rows of `input`, or its runs that start at `offsets`.");
}

}  // namespace rushlight::python
