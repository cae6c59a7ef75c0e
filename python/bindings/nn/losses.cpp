#include "rushlight/nn/losses.h"

#include "bindings/nn/layer_class.h"
#include "bindings/support/record.h"
#include "rushlight/nn/loss_log.h"

namespace rushlight::python {
namespace {

using namespace nn;

template <class Layer>
LayerClass<Layer> loss_class(py::module_& module, const char* name, const char* doc) {
  LayerClass<Layer> layer(module, name, doc);
  layer.setting("reduction", &Layer::reduction)
      .buffer("weight", &Layer::weight)
      .type.def(
          "forward",
          [](const Layer& self, const Tensor& input, const Tensor& target) {
            return self(input, target);
          },
          "input"_a, "target"_a, "Compute the loss. Call the module itself rather than this.");
  return layer;
}

py::tuple call_logged(const py::object& loss, const py::args& arguments) {
  LossLog log;  // NOLINT(misc-const-correctness): the losses write to it
  const py::object value = call_python(loss, arguments);
  const Tensor result = py::isinstance<TensorImpl>(value) ? value.cast<Tensor>() : Tensor();
  py::list calls;
  for (const LossLog::Entry& entry : log.entries())
    calls.append(py::make_tuple(entry.name, entry.input, entry.target, to_dict(entry.options),
                                entry.result, entry.gave(result)));
  return py::make_tuple(value, calls);
}

}  // namespace

void bind_losses(py::module_& module) {
  module.def("_call_logged", call_logged, "loss"_a,
             "Its result, and (name, input, target, options, result, whether it returned that) of "
             "each built-in loss "
             "that it called.");
  loss_class<MSELoss>(module, "MSELoss", "The squared error. The shapes must be equal.")
      .init_with<Reduce>(py::kw_only(), "reduction"_a = "mean");
  loss_class<L1Loss>(module, "L1Loss", "The absolute error.")
      .init_with<Reduce>(py::kw_only(), "reduction"_a = "mean");
  loss_class<SmoothL1Loss>(module, "SmoothL1Loss",
                           "The absolute error, rounded off to a parabola below `beta`.")
      .init_with<Reduce, double>(py::kw_only(), "reduction"_a = "mean", "beta"_a = 1.0)
      .setting("beta", &SmoothL1Loss::beta);
  loss_class<HuberLoss>(module, "HuberLoss",
                        "Half the squared error, continued as a straight line above `delta`.")
      .init_with<Reduce, double>("reduction"_a = "mean", "delta"_a = 1.0)
      .setting("delta", &HuberLoss::delta);
  loss_class<BCEWithLogitsLoss>(module, "BCEWithLogitsLoss",
                                "BCELoss of sigmoid(input), without overflow.")
      .init(
          [](const MaybeTensor& weight, Reduce reduction, const MaybeTensor& pos_weight) {
            return new PythonLayer<BCEWithLogitsLoss>(to_store(weight), reduction,
                                                      to_store(pos_weight));
          },
          "weight"_a = py::none(), py::kw_only(), "reduction"_a = "mean",
          "pos_weight"_a = py::none())
      .buffer("pos_weight", &BCEWithLogitsLoss::pos_weight);
  loss_class<BCELoss>(module, "BCELoss", "The cross-entropy of probabilities, element by element.")
      .init([](const MaybeTensor& weight,
               Reduce reduction) { return new PythonLayer<BCELoss>(to_store(weight), reduction); },
            "weight"_a = py::none(), py::kw_only(), "reduction"_a = "mean");
  loss_class<NLLLoss>(module, "NLLLoss", "The negative log-probability of each label.")
      .init(
          [](const MaybeTensor& weight, Index ignore_index, Reduce reduction) {
            return new PythonLayer<NLLLoss>(to_store(weight),
                                            ClassLossOptions{ignore_index, reduction});
          },
          "weight"_a = py::none(), py::kw_only(), "ignore_index"_a = -100, "reduction"_a = "mean")
      .setting("ignore_index", &NLLLoss::ignore_index);
  loss_class<CrossEntropyLoss>(
      module, "CrossEntropyLoss",
      "The cross-entropy of scores (N, C, ...) against labels or probabilities.")
      .init(
          [](const MaybeTensor& weight, Index ignore_index, Reduce reduction, double smoothing) {
            return new PythonLayer<CrossEntropyLoss>(
                to_store(weight), ClassLossOptions{ignore_index, reduction, smoothing});
          },
          "weight"_a = py::none(), py::kw_only(), "ignore_index"_a = -100, "reduction"_a = "mean",
          "label_smoothing"_a = 0.0)
      .setting("ignore_index", &CrossEntropyLoss::ignore_index)
      .setting("label_smoothing", &CrossEntropyLoss::label_smoothing);
}

}  // namespace rushlight::python
