// The vocabulary of network.h, as presets over the general layers and ops. Tensors are (N, d, h,
// w). docs/from-network-h.md gives each one's formula.
#pragma once

#include <string>

#include "rushlight/nn/layers.h"
#include "rushlight/optim/optimizer.h"

namespace rushlight::classic {

using nn::Pair;

/// A layer whose one parameter is a weight, drawn normal with variance 2 / fan ("he") or 1 / fan
/// ("xavier").
class Weighted : public nn::Module {
 public:
  std::string init;
  Tensor weight;

 protected:
  Weighted(std::string_view layer, const Dims& shape, Index fan, std::string initialiser);
};

/// Flattens each sample and multiplies it by the weight. The result is (N, outs, 1, 1).
class FC : public Weighted {
 public:
  FC(Index inputs, Index outputs, std::string initialiser = "he");
  Tensor forward(const Tensor& input) override;
  Index ins, outs;
};

class CONV : public Weighted {
 public:
  CONV(Index inputs, Index kernels, Pair size, Pair stride = 1, Pair padding = 0,
       double padding_value = 0, std::string initialiser = "he");
  Tensor forward(const Tensor& input) override;
  Index in_channels, count;
  Pair kernel;
  nn::ConvOptions options;
};

class DECONV : public Weighted {
 public:
  DECONV(Index inputs, Index kernels, Pair size, Pair stride = 1, Pair padding = 0,
         std::string initialiser = "he");
  Tensor forward(const Tensor& input) override;
  Index in_channels, count;
  Pair kernel;
  nn::ConvOptions options;
};

class BIAS : public nn::Module {
 public:
  explicit BIAS(Index size, bool in_place = false);
  Tensor forward(const Tensor& input) override;
  Index channels;
  bool inplace;
  Tensor bias;
};

/// One window for each stride that starts inside the input, clipped at the far edges.
class POOLING : public nn::Module {
 public:
  explicit POOLING(Pair size, std::string_view how = "max", std::optional<Pair> stride = {});
  Tensor forward(const Tensor& input) override;
  std::string_view kind() const { return averages_ ? "mean" : "max"; }
  nn::PoolOptions options;

 private:
  bool averages_;
};

/// Repeats each value into a block.
class EXT : public nn::Module {
 public:
  explicit EXT(Pair block);
  Tensor forward(const Tensor& input) override;
  Pair fill;
};

/// running = delta * running + (1 - delta) * batch, with the biased variance. The parameters are
/// named "scale" and "shift".
class BN : public nn::Norm {
 public:
  explicit BN(Index size, double kept = 0.9, double epsilon = 1e-4);
  Tensor normalize(const Tensor& input, double slope) override;
  Index channels;
  double delta;
  Tensor running_mean, running_var;
};

/// The last group may be shorter. "scale" and "shift" have one value per group.
class GN : public nn::Norm {
 public:
  GN(Index size, Index channels_per_group, double epsilon = 1e-4);
  Tensor normalize(const Tensor& input, double slope) override;
  Index channels, group_size;
};

/// Over the channels, at every position.
class SOFTMAX : public nn::Module {
 public:
  Tensor forward(const Tensor& input) override;
};

class RELU : public nn::ReLU {
 public:
  using ReLU::ReLU;
};

class LEAKY_RELU : public nn::LeakyReLU {
 public:
  explicit LEAKY_RELU(bool in_place = false, double alpha = 0.01) : LeakyReLU(alpha, in_place) {}
};

class SIGMOID : public nn::Module {
 public:
  explicit SIGMOID(bool in_place = false) : inplace(in_place) {}
  Tensor forward(const Tensor& input) override;
  bool inplace;
};

class TANH : public nn::Module {
 public:
  explicit TANH(bool in_place = false) : inplace(in_place) {}
  Tensor forward(const Tensor& input) override;
  bool inplace;
};

/// Each sample's values in the same order. In place, the result is a view(); otherwise a copy.
Tensor reshape(const Tensor& x, Index d, Index h, Index w, bool in_place = false);
/// y[c, i, j] = x[c mod d0, i mod h0, j mod w0]: tiles, crops or both.
Tensor toshape(const Tensor& x, Index d, Index h, Index w);
/// Joins the channels.
Tensor dcat(const Tensor& x, const Tensor& y);

// Means over all values. The target has as many values per sample as x, in any shape.
Tensor MSEloss(const Tensor& x, const Tensor& target);
/// x is clamped to [1e-7, 1 - 1e-7], and has no gradient outside that.
Tensor BCEloss(const Tensor& x, const Tensor& target);

class SGD : public optim::SGD {
 public:
  SGD(std::vector<Tensor> parameters, double lr) : optim::SGD(std::move(parameters), {.lr = lr}) {}
};

class ADAM : public optim::Adam {
 public:
  ADAM(std::vector<Tensor> parameters, double lr, double beta1 = 0.9, double beta2 = 0.999,
       double eps = 1e-8)
      : Adam(std::move(parameters), {lr, beta1, beta2, eps}) {}
};

}  // namespace rushlight::classic
