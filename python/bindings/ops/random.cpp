// The random generator, and the draws that start from a tensor.
#include "rushlight/random.h"

#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

DType dtype_of_draws(const Tensor& target) {
  return is_floating(target.dtype()) ? target.dtype() : DType::Float32;
}

void bind_generator(py::module_& module) {
  module.def(
      "manual_seed",
      [](const py::object& seed) {
        if (PyNumber_Check(seed.ptr()) == 0) refuse_argument("seed", "an int", seed);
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

}  // namespace

void bind_random(py::module_& module, TensorClass& tensor) {
  bind_generator(module);
  def_both(module, tensor, "multinomial", multinomial, "num_samples"_a, "replacement"_a = false,
           "Draw positions along the last dimension, in proportion to its values.");
  tensor
      .def(
          "uniform_",
          [](const Tensor& self, double low, double high) {
            return copy_(self, rand(self.shape(), low, high, self.device(), dtype_of_draws(self)));
          },
          "a"_a = 0.0, "b"_a = 1.0, "Fill with uniform draws from [a, b).")
      .def(
          "normal_",
          [](const Tensor& self, double mean, double deviation) {
            return copy_(self,
                         randn(self.shape(), mean, deviation, self.device(), dtype_of_draws(self)));
          },
          "mean"_a = 0.0, "std"_a = 1.0, "Fill with normal draws.")
      .def("bernoulli_", bernoulli_, "p"_a = 0.5,
           "Fill with ones, each with probability p, and zeros.");
  def_both(module, tensor, "bernoulli", bernoulli, "Ones with the given probabilities, and zeros.");
}

}  // namespace rushlight::python
