// Trains a small convolutional network and saves it, for `predict` or for Python.
#include <iostream>

#include "idx.h"

namespace rl = rushlight;
namespace nn = rushlight::nn;

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: train IDX_IMAGES IDX_LABELS MODEL");
  const rl::Tensor images = unsqueeze(read_idx(argv[1], 3), 1);
  const rl::Tensor labels = to(read_idx(argv[2], 1), rl::DType::Int64);
  if (images.size(0) != labels.size(0)) throw std::runtime_error("each image needs one label");
  const rl::Preparation prepare;

  rl::manual_seed(0);
  nn::Sequential model;
  model.add<nn::Conv2d>(1, 16, 3, nn::ConvOptions{.padding = 1});
  model.add<nn::BatchNorm2d>(16);
  model.add<nn::ReLU>();
  model.add<nn::MaxPool2d>(nn::PoolOptions{.kernel = 2});
  model.add<nn::Flatten>();
  model.add<nn::Linear>(16 * (images.size(2) / 2) * (images.size(3) / 2),
                        amax(labels).item().integer() + 1);
  rl::optim::Adam optimizer(model.parameters());

  for (int epoch = 1; epoch <= 3; ++epoch) {
    double total = 0;
    for (const rl::Tensor& rows : split(rl::randperm(labels.size(0)), 60)) {
      optimizer.zero_grad();
      const rl::Tensor scores = model(prepare(index_select(images, 0, rows)));
      const rl::Tensor loss = nn::cross_entropy(scores, index_select(labels, 0, rows));
      loss.backward();
      optimizer.step();
      total += loss.item().real() * static_cast<double>(rows.numel());
    }
    std::cout << "epoch " << epoch << ": loss " << total / static_cast<double>(labels.numel())
              << '\n';
  }
  model.save(argv[3], prepare(narrow(images, 0, 0, 1)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
