// Prints the class that a saved model predicts for each image.
#include <iostream>

#include "idx.h"

namespace rl = rushlight;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: predict MODEL IDX_IMAGES");
  const rl::FrozenModel model = rl::load_model(argv[1]);
  const rl::Preparation prepare = model.preparation().value_or(rl::Preparation());
  const rl::Dims sample = model.input_types(1)[0].shape;
  const rl::Tensor images = unsqueeze(read_idx(argv[2], 3), 1);
  if (images.size(0) == 0) return 0;

  for (const rl::Tensor& pixels : split(images, 256)) {
    // A perceptron takes rows. Any other model checks the images' size itself.
    const rl::Tensor input = sample.size() == 2 ? flatten(prepare(pixels), 1) : prepare(pixels);
    for (const rl::Index best : argmax(flatten(model(input), 1), 1).to_vector<rl::Index>())
      std::cout << (model.classes().empty() ? std::to_string(best) : model.classes().at(best))
                << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
