// Functions that make tensors.
#include "bindings/autograd/numpy_arrays.h"
#include "bindings/support/bindings.h"
#include "rushlight/random.h"

namespace rushlight::python {
namespace {

/// The keywords that every such function takes.
struct Wishes {
  Device place() const { return device.value_or(Device()); }
  Tensor applied_to(const Tensor& tensor) const {
    return to(tensor, dtype.value_or(tensor.dtype()));
  }

  std::optional<DType> dtype;
  std::optional<Device> device;
};

/// Binds make(wishes, arguments...) with the keywords dtype, device and requires_grad.
template <class... Arguments, class... Extra>
void def_maker(py::module_& module, const char* name, Tensor (*make)(const Wishes&, Arguments...),
               const char* doc, const Extra&... extra) {
  module.def(
      name,
      [make](Arguments... arguments, std::optional<DType> dtype, std::optional<Device> device,
             bool requires_grad) {
        return make({dtype, device}, arguments...).set_requires_grad(requires_grad);
      },
      extra..., "dtype"_a = py::none(), "device"_a = py::none(), "requires_grad"_a = false, doc);
}

using Filler = Tensor (*)(const Dims&, DType, Device);

Tensor uniform(const Dims& shape, DType dtype, Device device) {
  return rand(shape, 0, 1, device, dtype);
}
Tensor standard_normal(const Dims& shape, DType dtype, Device device) {
  return randn(shape, 0, 1, device, dtype);
}

/// Binds `name(*size)` and `name_like(input)`.
void def_filler(py::module_& module, const std::string& name, Filler fill,
                const std::string& contents) {
  module.def(
      name.c_str(),
      [fill](const py::args& sizes, std::optional<Dims> size, std::optional<DType> dtype,
             std::optional<Device> device, bool requires_grad) {
        if (size && !sizes.empty())
          fail(ErrorKind::DType, running_function(), ": size is given twice");
        return fill(size ? *size : dims_from(sizes), dtype.value_or(DType::Float32),
                    device.value_or(Device()))
            .set_requires_grad(requires_grad);
      },
      "size"_a = py::none(), "dtype"_a = py::none(), "device"_a = py::none(),
      "requires_grad"_a = false, text("A tensor of ", contents, ".").c_str());
  module.def((name + "_like").c_str(),
             [fill](const Tensor& input, std::optional<DType> dtype, std::optional<Device> device,
                    bool requires_grad) {
               return with_strides_of(input, fill(input.shape(), dtype.value_or(input.dtype()),
                                                  device.value_or(input.device())))
                   .set_requires_grad(requires_grad);
             },
             "input"_a, py::kw_only(), "dtype"_a = py::none(), "device"_a = py::none(),
             "requires_grad"_a = false,
             text("A tensor of ", contents, ", with the shape and dtype of `input`.").c_str());
}

void bind_sequences(py::module_& module) {
  def_maker(
      module, "arange",
      +[](const Wishes& wishes, Scalar start, std::optional<Scalar> end, Scalar step) {
        return arange(end ? start : 0, end.value_or(start), step, wishes.place(), wishes.dtype);
      },
      "start, start + step, ... before `end`. One argument alone is the end.", "start"_a = 0,
      "end"_a = py::none(), "step"_a = 1, py::kw_only());
  def_maker(
      module, "linspace",
      +[](const Wishes& wishes, double start, double end, Index steps) {
        return linspace(start, end, steps, wishes.place(), wishes.dtype.value_or(DType::Float32));
      },
      "Evenly spaced values, both ends included.", "start"_a, "end"_a, "steps"_a, py::kw_only());
  def_maker(
      module, "eye",
      +[](const Wishes& wishes, Index n, std::optional<Index> m) {
        return eye(n, m.value_or(n), wishes.dtype.value_or(DType::Float32), wishes.place());
      },
      "A matrix with ones on its diagonal.", "n"_a, "m"_a = py::none(), py::kw_only());
}

void bind_draws(py::module_& module) {
  constexpr const char* kDoc = "Uniform integers from `low`, or 0, to below `high`.";
  def_maker(
      module, "randint",
      +[](const Wishes& wishes, Index low, Index high, const Dims& size) {
        return wishes.applied_to(randint(low, high, size, wishes.place()));
      },
      kDoc, "low"_a, "high"_a, "size"_a, py::kw_only());
  def_maker(
      module, "randint",
      +[](const Wishes& wishes, Index high, const Dims& size) {
        return wishes.applied_to(randint(0, high, size, wishes.place()));
      },
      "", "high"_a, "size"_a, py::kw_only());
  def_maker(
      module, "randint_like",
      +[](const Wishes& wishes, const Tensor& input, Index low, std::optional<Index> high) {
        const Tensor draws = randint(high ? low : 0, high.value_or(low), input.shape(),
                                     wishes.device.value_or(input.device()));
        return with_strides_of(input, to(draws, wishes.dtype.value_or(input.dtype())));
      },
      "`randint` with the shape and dtype of `input`. One bound alone is the high one.", "input"_a,
      "low"_a = 0, "high"_a = py::none(), py::kw_only());
  def_maker(
      module, "randperm",
      +[](const Wishes& wishes, Index n) { return wishes.applied_to(randperm(n, wishes.place())); },
      "The integers below n, shuffled.", "n"_a, py::kw_only());
}

/// `new_zeros` and its like, over the functions of those names.
void bind_new_methods(py::module_& module, TensorClass& tensor) {
  for (const std::string name : {"empty", "zeros", "ones", "full", "tensor"}) {
    const py::handle make = py::getattr(module, name.c_str()).release();
    tensor.def(
        ("new_" + name).c_str(),
        [make](const Tensor& self, const py::args& arguments, const py::kwargs& keywords) {
          const py::dict inherited("dtype"_a = self.dtype(), "device"_a = self.device());
          return make(*arguments, **(inherited | keywords)).cast<Tensor>();
        },
        text("`rushlight.", name, "`, by default with this tensor's dtype and device.").c_str());
  }
}

}  // namespace

void bind_creation(py::module_& module, TensorClass& tensor) {
  module.def(
      "is_tensor", [](const py::object& value) { return py::isinstance<TensorImpl>(value); },
      "obj"_a, "Whether the object is a Tensor.");
  module.def(
      "LongTensor",
      [](const py::object& data) {
        return py::isinstance<py::int_>(data) ? zeros(data.cast<Dims>(), DType::Int64)
                                              : tensor_from(data, DType::Int64);
      },
      "data"_a, "An int64 copy of the data or, given a size, zeros.");
  def_maker(
      module, "normal",
      +[](const Wishes& wishes, const Operand& mean, const Operand& deviation,
          std::optional<Dims> size) {
        return normal(mean, deviation, size, wishes.device, wishes.dtype);
      },
      "Normal draws, with numbers or tensors for their means and deviations.", "mean"_a, "std"_a,
      "size"_a = py::none(), py::kw_only());
  def_filler(module, "empty", empty, "uninitialised memory");
  def_filler(module, "zeros", zeros, "zeros");
  def_filler(module, "ones", ones, "ones");
  def_filler(module, "rand", uniform, "uniform draws from [0, 1)");
  def_filler(module, "randn", standard_normal, "draws from the standard normal distribution");

  def_maker(
      module, "tensor",
      +[](const Wishes& wishes, const py::object& data) {
        const Device home =
            py::isinstance<TensorImpl>(data) ? data.cast<Tensor>().device() : Device();
        return to(tensor_from(data, wishes.dtype), wishes.device.value_or(home));
      },
      "A copy of an array, a number or nested sequences. Floats become float32.", "data"_a);
  def_maker(
      module, "full",
      +[](const Wishes& wishes, const Dims& size, Scalar value) {
        return full(size, value, wishes.dtype.value_or(value.dtype()), wishes.place());
      },
      "A tensor with one value everywhere.", "size"_a, "fill_value"_a, py::kw_only());
  def_maker(
      module, "full_like",
      +[](const Wishes& wishes, const Tensor& input, Scalar value) {
        return with_strides_of(input,
                               full(input.shape(), value, wishes.dtype.value_or(input.dtype()),
                                    wishes.device.value_or(input.device())));
      },
      "A tensor with one value everywhere, and the shape and dtype of `input`.", "input"_a,
      "fill_value"_a, py::kw_only());

  bind_new_methods(module, tensor);
  bind_sequences(module);
  bind_draws(module);
  module.def(
      "as_tensor",
      [](const py::object& data, std::optional<DType> dtype, std::optional<Device> device) {
        const Tensor shared = py::isinstance<py::array>(data)
                                  ? operand_from(data, Sharing::OnPurpose)
                                  : as_operand(data);
        // An array is taken again, so that its values are converted just once.
        const bool copies = !shared.defined() || (dtype && *dtype != shared.dtype() &&
                                                  !py::isinstance<TensorImpl>(data));
        const Tensor result =
            copies ? tensor_from(data, dtype) : to(shared, dtype.value_or(shared.dtype()));
        return to(result, device.value_or(result.device()));
      },
      "data"_a, "dtype"_a = py::none(), "device"_a = py::none(),
      "As `tensor`, but it shares memory and history where it can.");
}

}  // namespace rushlight::python
