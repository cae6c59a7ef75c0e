#include "rushlight/nn/init.h"

#include "bindings/support/bindings.h"

namespace rushlight::python {

void bind_init(py::module_& module) {
  namespace init = nn::init;
  module.def(
      "calculate_gain",
      [](std::string_view nonlinearity, std::optional<double> slope) {
        return init::calculate_gain(nonlinearity, slope.value_or(0.01));
      },
      "nonlinearity"_a, "param"_a = py::none(),
      "The factor that keeps the variance through a nonlinearity.");
  module.def("constant_", init::constant_, "tensor"_a, "val"_a, "Fill with one value.");
  module.def(
      "zeros_", [](const Tensor& tensor) { return init::constant_(tensor, 0); }, "tensor"_a,
      "Fill with 0.");
  module.def(
      "ones_", [](const Tensor& tensor) { return init::constant_(tensor, 1); }, "tensor"_a,
      "Fill with 1.");
  module.def("uniform_", init::uniform_, "tensor"_a, "a"_a = 0.0, "b"_a = 1.0,
             "Fill with uniform draws from [a, b).");
  module.def("normal_", init::normal_, "tensor"_a, "mean"_a = 0.0, "std"_a = 1.0,
             "Fill with normal draws.");
  module.def("xavier_uniform_", init::xavier_uniform_, "tensor"_a, "gain"_a = 1.0,
             "Uniform, with variance 2 * gain ** 2 / (fan_in + fan_out).");
  module.def("xavier_normal_", init::xavier_normal_, "tensor"_a, "gain"_a = 1.0,
             "Normal, with variance 2 * gain ** 2 / (fan_in + fan_out).");

  const auto def_kaiming = [&](const char* name, decltype(&init::kaiming_normal_) fill,
                               const char* doc) {
    module.def(
        name,
        [fill](const Tensor& tensor, double slope, std::string_view mode,
               std::string_view nonlinearity) {
          if (mode != "fan_in" && mode != "fan_out") {
            fail(ErrorKind::Value, "init: mode must be 'fan_in' or 'fan_out', but got '", mode,
                 "'");
          }
          return fill(tensor, slope, mode == "fan_in" ? init::Fan::In : init::Fan::Out,
                      nonlinearity);
        },
        "tensor"_a, "a"_a = 0.0, "mode"_a = "fan_in", "nonlinearity"_a = "leaky_relu", doc);
  };
  def_kaiming("kaiming_uniform_", init::kaiming_uniform_,
              "Uniform, with He's variance: gain ** 2 / fan.");
  def_kaiming("kaiming_normal_", init::kaiming_normal_,
              "Normal, with He's variance: gain ** 2 / fan.");
}

}  // namespace rushlight::python
