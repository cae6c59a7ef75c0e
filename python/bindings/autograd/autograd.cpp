#include "rushlight/autograd.h"

#include "bindings/support/bindings.h"
#include "rushlight/op.h"

namespace rushlight::python {
namespace {

/// The node of an autograd.Function, whose forward pass has already run in Python. Inputs: the
/// function's tensor arguments, its results, and the tensors that it saved.
class PythonOp final : public Op {
 public:
  /// For each saved tensor, which result it is, if any.
  using SavedResults = std::vector<std::optional<Index>>;

  PythonOp(std::string op_name, py::object backward, Index arguments, Index results,
           SavedResults saved_results)
      : name_(std::move(op_name)),
        backward_(hold(std::move(backward))),
        arguments_(arguments),
        results_(results),
        saved_results_(std::move(saved_results)) {}

  std::string_view name() const override { return name_; }
  OpTraits traits() const override { return {.crosses_devices = true, .handles_strides = true}; }

  Array forward(ForwardCall& call) const override {
    for (const Array& saved : std::span(call.inputs()).subspan(arguments_ + results_))
      call.keep({saved});
    for (Index result = 1; result < results_; ++result)
      call.add_result(unshared(call, arguments_ + result));
    return unshared(call, arguments_);
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    std::vector<Tensor> saved, upstream;
    for (const std::optional<Index> result : saved_results_) {
      const Index slot = std::ssize(saved);
      saved.push_back(result ? call.as_result(call.kept(slot), *result)
                             : call.as_input(arguments_ + results_ + slot, call.kept(slot)));
    }
    for (Index result = 0; result < results_; ++result) {
      const Tensor gradient = call.gradient_of(result);  // the function may change it, or keep it
      upstream.push_back(gradient.defined() ? contiguous_clone(gradient) : Tensor());
    }
    const std::vector<Tensor> gradients = tensors_from(
        call_python(static_cast<PyObject*>(backward_.get()), py::make_tuple(upstream, saved)),
        "the gradients");
    for (Index input = 0; input < arguments_; ++input) {
      if (call.wants(input) && gradients.at(input).defined()) {
        // A gradient in the broadcast shape is summed, as in PyTorch.
        const Tensor gradient =
            to(gradients[input], promote(gradients[input].dtype(), DType::Float32));
        const Dims& shape = call.input_shape(input);
        const bool broadcast = broadcast_shapes(name_, gradient.shape(), shape) == gradient.shape();
        call.give(input, broadcast ? sum_to_size(gradient, shape) : gradient);
      }
    }
  }

 private:
  /// A function may return an argument, or a result twice, but each has a history of its own.
  static Array unshared(const ForwardCall& call, Index input) {
    const Array& result = call.input(input);
    const bool is_shared =
        std::ranges::any_of(std::span(call.inputs()).first(input), [&](const Array& earlier) {
          return result.may_overlap(earlier) || result.storage() == earlier.storage();
        });
    return is_shared ? clone(Tensor(result)).array() : result;
  }

  std::string name_;
  std::shared_ptr<void> backward_;
  Index arguments_, results_;
  SavedResults saved_results_;
};

std::vector<Tensor> attach_history(std::string name, py::object backward,
                                   std::vector<Tensor> inputs, const std::vector<Tensor>& results,
                                   const std::vector<MaybeTensor>& saved,
                                   PythonOp::SavedResults saved_results) {
  auto op = std::make_shared<PythonOp>(std::move(name), std::move(backward), std::ssize(inputs),
                                       std::ssize(results), std::move(saved_results));
  for (const Tensor& result : results) inputs.push_back(result.detach());
  inputs.insert(inputs.end(), saved.begin(), saved.end());
  return apply_op_for_all(std::move(op), inputs);
}

py::tuple grad(const py::object& outputs, const py::object& inputs, const py::object& gradients,
               std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  const std::vector<Tensor> results =
      autograd::grad(tensors_from(outputs, "outputs"), tensors_from(inputs, "inputs"),
                     tensors_from(gradients, "grad_outputs"), retain_graph, create_graph);
  const auto unused = std::ranges::find(results, false, &Tensor::defined);
  if (unused != results.end() && !allow_unused) {
    fail(ErrorKind::State, "grad: the outputs do not depend on input ", unused - results.begin(),
         "; pass allow_unused=True to get None for it");
  }
  return py::cast(results);
}

}  // namespace

void bind_autograd(py::module_& module) {
  module.def("is_grad_enabled", is_grad_enabled, "Whether this thread records ops for autograd.");
  module.def("set_grad_enabled", set_grad_enabled, "enabled"_a);
  module.def(
      "backward",
      [](const py::object& tensors, const py::object& gradients, std::optional<bool> retain_graph,
         bool create_graph) {
        autograd::backward(tensors_from(tensors, "tensors"),
                           tensors_from(gradients, "grad_tensors"), retain_graph, create_graph);
      },
      "tensors"_a, "grad_tensors"_a = py::none(), "retain_graph"_a = py::none(),
      "create_graph"_a = false, "Add to the `grad` of every leaf behind the tensors, in one pass.");
  module.def(
      "announce_function",
      [](std::string_view name) { announce_bypass(text("the Python op ", name)); }, "name"_a,
      "Fail if this thread's forward pass is being frozen.");
  module.def("attach_history", attach_history, "name"_a, "backward"_a, "inputs"_a, "results"_a,
             "saved"_a, "saved_results"_a,
             "Give `results` a history whose gradients are backward(gradients, saved). The last "
             "argument tells which result each saved tensor is, if any.");
  module.def("grad", grad, "outputs"_a, "inputs"_a, "grad_outputs"_a = py::none(),
             "retain_graph"_a = py::none(), "create_graph"_a = false, "allow_unused"_a = false,
             "The gradients of `inputs` alone, as a tuple. No tensor's `grad` changes. With "
             "`create_graph` they have a history, and can be differentiated in turn.");
}

}  // namespace rushlight::python
