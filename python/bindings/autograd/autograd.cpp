#include "rushlight/autograd.h"

#include "bindings/support/bindings.h"
#include "rushlight/op.h"

namespace rushlight::python {
namespace {

/// The node of an autograd.Function, whose forward pass has already run in Python. Inputs: the
/// function's tensor arguments, its result, and the tensors that it saved.
class PythonOp final : public Op {
 public:
  PythonOp(std::string op_name, py::object backward, Index arguments, bool saves_output)
      : name_(std::move(op_name)),
        backward_(hold(std::move(backward))),
        arguments_(arguments),
        saves_output_(saves_output) {}

  std::string_view name() const override { return name_; }
  OpTraits traits() const override { return {.crosses_devices = true, .handles_strides = true}; }

  Array forward(ForwardCall& call) const override {
    for (const Array& saved : std::span(call.inputs()).subspan(arguments_ + 1)) call.keep({saved});
    if (saves_output_) call.keep_result();
    const Array& result = call.input(arguments_);
    // A function may return its argument, but its result has a history of its own.
    const bool aliases =
        std::ranges::any_of(std::span(call.inputs()).first(arguments_), [&](const Array& argument) {
          return result.may_overlap(argument) || result.storage() == argument.storage();
        });
    return aliases ? clone(Tensor(result)).array() : result;
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    std::vector<Tensor> saved;
    for (Index i = arguments_ + 1; i < call.input_count(); ++i)
      saved.push_back(call.as_input(i, call.kept(i - arguments_ - 1)));
    const MaybeTensor result = saves_output_ && call.creates_graph()
                                   ? call.as_result(call.kept(std::ssize(saved)))
                                   : Tensor();
    const Tensor upstream =
        contiguous_clone(call.gradient());  // the function may change it, or keep it
    const std::vector<Tensor> gradients =
        tensors_from(call_python(static_cast<PyObject*>(backward_.get()),
                                 py::make_tuple(upstream, saved, result)),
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
  std::string name_;
  std::shared_ptr<void> backward_;
  Index arguments_;
  bool saves_output_;
};

Tensor record_function(std::string name, py::object backward, std::vector<Tensor> inputs,
                       const Tensor& result, const std::vector<MaybeTensor>& saved,
                       bool saves_output) {
  auto op = std::make_shared<PythonOp>(std::move(name), std::move(backward), std::ssize(inputs),
                                       saves_output);
  inputs.push_back(result.detach());
  inputs.insert(inputs.end(), saved.begin(), saved.end());
  return apply_op(std::move(op), inputs);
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
  module.def("record_function", record_function, "name"_a, "backward"_a, "inputs"_a, "result"_a,
             "saved"_a, "saves_output"_a,
             "Give `result` a history whose gradient is backward(gradient, saved, result). The "
             "last is None, but for `saves_output` under `create_graph`.");
  module.def("grad", grad, "outputs"_a, "inputs"_a, "grad_outputs"_a = py::none(),
             "retain_graph"_a = py::none(), "create_graph"_a = false, "allow_unused"_a = false,
             "The gradients of `inputs` alone, as a tuple. No tensor's `grad` changes. With "
             "`create_graph` they have a history, and can be differentiated in turn.");
}

}  // namespace rushlight::python
