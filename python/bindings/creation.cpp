// Functions that make tensors.
#include "bindings.h"
#include "numpy_arrays.h"
#include "rushlight/random.h"

namespace rushlight::python {
namespace {

/// The keywords that every such function takes.
struct Wishes {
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

Tensor real_draws(const Tensor& draws, DType dtype) {
  if (!is_floating(dtype))
    fail(ErrorKind::DType, "rand and randn make floats, but the dtype is ", dtype);
  return to(draws, dtype);
}

Tensor uniform(const Dims& shape, DType dtype, Device device) {
  return real_draws(rand(shape, 0, 1, device), dtype);
}
Tensor normal(const Dims& shape, DType dtype, Device device) {
  return real_draws(randn(shape, 0, 1, device), dtype);
}

/// Binds `name(*size)` and `name_like(input)`.
void def_filler(py::module_& module, const std::string& name, Filler fill,
                const std::string& contents) {
  module.def(
      name.c_str(),
      [fill](const py::args& sizes, std::optional<Dims> size, std::optional<DType> dtype,
             std::optional<Device> device, bool requires_grad) {
        if (size && !sizes.empty()) fail(ErrorKind::DType, "the size is given twice");
        return fill(size ? *size : dims_from(sizes), dtype.value_or(DType::Float32),
                    device.value_or(Device()))
            .set_requires_grad(requires_grad);
      },
      "size"_a = py::none(), "dtype"_a = py::none(), "device"_a = py::none(),
      "requires_grad"_a = false, text("A tensor of ", contents, ".").c_str());
  module.def((name + "_like").c_str(),
             [fill](const Tensor& input, std::optional<DType> dtype, std::optional<Device> device,
                    bool requires_grad) {
               return fill(input.shape(), dtype.value_or(input.dtype()),
                           device.value_or(input.device()))
                   .set_requires_grad(requires_grad);
             },
             "input"_a, py::kw_only(), "dtype"_a = py::none(), "device"_a = py::none(),
             "requires_grad"_a = false,
             text("A tensor of ", contents, ", with the shape and dtype of `input`.").c_str());
}

}  // namespace

void bind_creation(py::module_& module) {
  def_filler(module, "empty", empty, "uninitialised memory");
  def_filler(module, "zeros", zeros, "zeros");
  def_filler(module, "ones", ones, "ones");
  def_filler(module, "rand", uniform, "uniform draws from [0, 1)");
  def_filler(module, "randn", normal, "draws from the standard normal distribution");

  def_maker(
      module, "tensor",
      +[](const Wishes& wishes, const py::object& data) { return tensor_from(data, wishes.dtype); },
      "A copy of an array, a number or nested sequences. Floats become float32.", "data"_a);
  def_maker(
      module, "full",
      +[](const Wishes& wishes, const Dims& size, Scalar value) {
        return full(size, value, wishes.dtype.value_or(value.dtype()),
                    wishes.device.value_or(Device()));
      },
      "A tensor with one value everywhere.", "size"_a, "fill_value"_a, py::kw_only());
  def_maker(
      module, "full_like",
      +[](const Wishes& wishes, const Tensor& input, Scalar value) {
        return full(input.shape(), value, wishes.dtype.value_or(input.dtype()),
                    wishes.device.value_or(input.device()));
      },
      "A tensor with one value everywhere, and the shape and dtype of `input`.", "input"_a,
      "fill_value"_a, py::kw_only());

  module.def(
      "manual_seed",
      [](const py::object& seed) {
        manual_seed(PyLong_AsUnsignedLongLongMask(py::int_(seed).ptr()));
      },
      "seed"_a,
      "Make every later random number a function of `seed`, whatever the number of threads.");
  module.def(
      "get_rng_state",
      [] {
        const RandomState state = random_state();
        return tensor<Index>({2},
                             {static_cast<Index>(state.seed), static_cast<Index>(state.draws)});
      },
      "The random generator's state, as a tensor.");
  module.def(
      "set_rng_state",
      [](const Tensor& state) {
        if (state.shape() != Dims{2} || state.dtype() != DType::Int64) {
          fail(ErrorKind::Value, "set_rng_state: expected what get_rng_state() returns, but got ",
               state.dtype(), " of shape ", state.shape());
        }
        const std::vector<Index> words = state.to_vector<Index>();
        set_random_state(
            {static_cast<std::uint64_t>(words[0]), static_cast<std::uint64_t>(words[1])});
      },
      "new_state"_a, "Go back to a state from get_rng_state().");
}

}  // namespace rushlight::python
