// Prints the class that a saved model predicts for each image.
#include <iostream>

#include "idx.h"

namespace rl = rushlight;

/// (N, classes). One score is that of the second class, against a threshold for the first.
rl::Tensor scores_of_classes(const rl::Tensor& outputs, const rl::Value* task) {
  rl::Tensor scores = reshape(outputs, {outputs.size(0), -1});
  if (scores.size(1) > 1) return scores;
  const bool is_probability =
      task != nullptr && task->at<std::string>("loss") == "binary_cross_entropy";
  return rl::cat(std::vector{rl::full(scores.shape(), is_probability ? 0.5 : 0.0), scores}, 1);
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: predict MODEL IDX_IMAGES");
  const rl::Graph graph = rl::load_graph(argv[1]);
  const rl::FrozenModel model(graph);
  const rl::Preparation prepare = model.preparation().value_or(rl::Preparation());
  const rl::Dims sample = model.input_types(1)[0].shape;
  const rl::Tensor images = unsqueeze(read_idx(argv[2], 3), 1);
  if (images.size(0) == 0) return 0;

  for (const rl::Tensor& pixels : split(images, 256)) {
    // A perceptron takes rows. Any other model checks the images' size itself.
    const rl::Tensor input = sample.size() == 2 ? flatten(prepare(pixels), 1) : prepare(pixels);
    const rl::Tensor scores = scores_of_classes(model(input), graph.notes.find("task"));
    for (const rl::Index best : argmax(scores, 1).to_vector<rl::Index>())
      std::cout << (model.classes().empty() ? std::to_string(best) : model.classes().at(best))
                << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
