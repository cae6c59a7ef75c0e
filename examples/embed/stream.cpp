// Reads a series, one number at a time, and prints a forecast of the next after each.
// examples/forecast.py trains the model.
#include <rushlight/rushlight.h>

#include <iostream>

namespace rl = rushlight;

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: stream MODEL < NUMBERS");
  const rl::FrozenModel model = rl::load_model(argv[1]);

  // The value, and then this stream's state, which each run updates in place.
  std::vector<rl::Array> inputs;
  for (const auto& [dtype, shape] : model.input_types(1))
    inputs.push_back(rl::zeros(shape, dtype).array());
  float value = 0, forecast = 0;
  const auto wrapped = [](float& number) {
    return rl::Array::borrow(&number, rl::DType::Float32, {1, 1, 1}, {1, 1, 1}, nullptr, true);
  };
  inputs[0] = wrapped(value);
  const std::array outputs{wrapped(forecast)};

  while (std::cin >> value) {
    model.run(inputs, outputs);  // which allocates nothing, after the first time
    std::cout << forecast << '\n';
  }
  if (!std::cin.eof()) throw std::runtime_error("the input holds something that is no number");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
