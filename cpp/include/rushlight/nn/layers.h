// Each layer has the arguments, initial values and state_dict keys of its namesake in torch.nn.
#pragma once

#include "rushlight/nn/functional.h"
#include "rushlight/nn/module.h"

namespace rushlight::nn {

// With weights

class Linear : public Module {
 public:
  Linear(Index inputs, Index outputs, bool with_bias = true);
  void reset_parameters();
  Tensor forward(const Tensor& input) override;

  Index in_features, out_features;
  Tensor weight, bias;
};

class Convolution : public Module {
 public:
  void reset_parameters();

  Index in_channels, out_channels;
  Pair kernel_size;
  ConvOptions options;
  Tensor weight, bias;

 protected:
  enum class Form : std::uint8_t { Plain1d, Plain2d, Transposed2d };
  Convolution(Form form, Index inputs, Index outputs, Pair kernel, const ConvOptions& settings,
              bool with_bias);
};

/// Only the widths of the options count.
class Conv1d : public Convolution {
 public:
  Conv1d(Index inputs, Index outputs, Pair kernel, const ConvOptions& settings = {},
         bool with_bias = true)
      : Convolution(Form::Plain1d, inputs, outputs, kernel, settings, with_bias) {}
  Tensor forward(const Tensor& input) override;
};

class Conv2d : public Convolution {
 public:
  Conv2d(Index inputs, Index outputs, Pair kernel, const ConvOptions& settings = {},
         bool with_bias = true)
      : Convolution(Form::Plain2d, inputs, outputs, kernel, settings, with_bias) {}
  Tensor forward(const Tensor& input) override;
};

class ConvTranspose2d : public Convolution {
 public:
  ConvTranspose2d(Index inputs, Index outputs, Pair kernel, const ConvOptions& settings = {},
                  bool with_bias = true)
      : Convolution(Form::Transposed2d, inputs, outputs, kernel, settings, with_bias) {}
  Tensor forward(const Tensor& input) override;
};

/// A table for a layer to start from, whose memory it shares. PyTorch's from_pretrained.
struct Pretrained {
  Tensor embeddings;
  bool freeze = true;
};

class Embedding : public Module {
 public:
  Embedding(Index rows, Index columns, std::optional<Index> padding_row = {});
  explicit Embedding(const Pretrained& table, std::optional<Index> padding_row = {});
  void reset_parameters();
  Tensor forward(const Tensor& input) override;

  std::optional<Index> padding_idx;
  Index num_embeddings, embedding_dim;
  Tensor weight;
};

// Norms

struct NormSettings {
  double eps = 1e-5;
  bool affine = true;  ///< whether there is a weight
  bool bias = true;    ///< whether a bias goes with it
};

/// A norm, which can take on a leaky ReLU that follows it.
class Norm : public Module {
 public:
  Tensor forward(const Tensor& input) override { return normalize(input, 1); }
  virtual Tensor normalize(const Tensor& input, double slope) = 0;
  virtual void reset_parameters();

  double eps;
  Tensor weight, bias;

 protected:
  Norm(const Dims& shape, const NormSettings& settings, std::string weight_name = "weight",
       std::string bias_name = "bias");
};

struct BatchNormSettings {
  NormSettings norm = {};
  std::optional<double> momentum = 0.1;  ///< without one, all batches weigh the same
  bool track_running_stats = true;
};

class BatchNorm : public Norm {
 public:
  Tensor normalize(const Tensor& input, double slope) override;
  void reset_parameters() override;
  void reset_running_stats() const;

  Index num_features;
  std::optional<double> momentum;
  bool track_running_stats;
  Tensor running_mean, running_var, num_batches_tracked;

 protected:
  BatchNorm(Index features, const BatchNormSettings& settings, int least_rank, int most_rank);

 private:
  int least_rank_, most_rank_;
};

class BatchNorm1d : public BatchNorm {
 public:
  explicit BatchNorm1d(Index features, const BatchNormSettings& settings = {})
      : BatchNorm(features, settings, 2, 3) {}
};

class BatchNorm2d : public BatchNorm {
 public:
  explicit BatchNorm2d(Index features, const BatchNormSettings& settings = {})
      : BatchNorm(features, settings, 4, 4) {}
};

class GroupNorm : public Norm {
 public:
  GroupNorm(Index groups, Index channels, const NormSettings& settings = {});
  Tensor normalize(const Tensor& input, double slope) override;

  Index num_groups, num_channels;
};

class LayerNorm : public Norm {
 public:
  explicit LayerNorm(const Dims& shape, const NormSettings& settings = {})
      : Norm(shape, settings), normalized_shape(shape) {}
  Tensor normalize(const Tensor& input, double slope) override;

  Dims normalized_shape;
};

class RMSNorm : public Module {
 public:
  explicit RMSNorm(const Dims& shape, std::optional<double> epsilon = {}, bool affine = true);
  void reset_parameters();
  Tensor forward(const Tensor& input) override;

  Dims normalized_shape;
  std::optional<double> eps;
  Tensor weight;
};

// Resizing

/// Only the widths of the options count.
class MaxPool1d : public Module {
 public:
  explicit MaxPool1d(const PoolOptions& settings) : options(settings) {}
  Tensor forward(const Tensor& input) override;
  PoolOptions options;
};

class MaxPool2d : public Module {
 public:
  explicit MaxPool2d(const PoolOptions& settings) : options(settings) {}
  Tensor forward(const Tensor& input) override;
  PoolOptions options;
};

class AvgPool2d : public Module {
 public:
  explicit AvgPool2d(const PoolOptions& settings) : options(settings) {}
  Tensor forward(const Tensor& input) override;
  PoolOptions options;
};

class AdaptiveAvgPool2d : public Module {
 public:
  explicit AdaptiveAvgPool2d(Pair size) : output_size(size) {}
  Tensor forward(const Tensor& input) override;
  Pair output_size;
};

class Upsample : public Module {
 public:
  Upsample(std::vector<Index> sizes, std::vector<double> factors)
      : size(std::move(sizes)), scale_factor(std::move(factors)) {}
  explicit Upsample(double factor) : scale_factor{factor} {}
  Tensor forward(const Tensor& input) override;
  std::vector<Index> size;
  std::vector<double> scale_factor;
};

class Flatten : public Module {
 public:
  explicit Flatten(Index first = 1, Index last = -1) : start_dim(first), end_dim(last) {}
  Tensor forward(const Tensor& input) override;
  Index start_dim, end_dim;
};

class Unflatten : public Module {
 public:
  Unflatten(Index axis, const Dims& sizes) : dim(axis), unflattened_size(sizes) {}
  Tensor forward(const Tensor& input) override;
  Index dim;
  Dims unflattened_size;
};

class Identity : public Module {
 public:
  Tensor forward(const Tensor& input) override { return input; }
};

// Activations

class ReLU : public Module {
 public:
  explicit ReLU(bool in_place = false) : inplace(in_place) {}
  Tensor forward(const Tensor& input) override;
  bool inplace;
};

class LeakyReLU : public Module {
 public:
  explicit LeakyReLU(double slope = 0.01, bool in_place = false)
      : negative_slope(slope), inplace(in_place) {}
  Tensor forward(const Tensor& input) override;
  double negative_slope;
  bool inplace;
};

class ELU : public Module {
 public:
  explicit ELU(double scale = 1, bool in_place = false) : alpha(scale), inplace(in_place) {}
  Tensor forward(const Tensor& input) override;
  double alpha;
  bool inplace;
};

class GELU : public Module {
 public:
  explicit GELU(std::string approximation = "none") : approximate(std::move(approximation)) {}
  Tensor forward(const Tensor& input) override;
  std::string approximate;
};

class GLU : public Module {
 public:
  explicit GLU(Index axis = -1) : dim(axis) {}
  Tensor forward(const Tensor& input) override;
  Index dim;
};

class SiLU : public Module {
 public:
  explicit SiLU(bool in_place = false) : inplace(in_place) {}
  Tensor forward(const Tensor& input) override;
  bool inplace;
};

class Softplus : public Module {
 public:
  explicit Softplus(double sharpness = 1, double linear_above = 20)
      : beta(sharpness), threshold(linear_above) {}
  Tensor forward(const Tensor& input) override;
  double beta, threshold;
};

class Sigmoid : public Module {
 public:
  Tensor forward(const Tensor& input) override;
};

class Tanh : public Module {
 public:
  Tensor forward(const Tensor& input) override;
};

class Softmax : public Module {
 public:
  explicit Softmax(std::optional<Index> axis = {}) : dim(axis) {}
  Tensor forward(const Tensor& input) override;
  std::optional<Index> dim;
};

class LogSoftmax : public Module {
 public:
  explicit LogSoftmax(std::optional<Index> axis = {}) : dim(axis) {}
  Tensor forward(const Tensor& input) override;
  std::optional<Index> dim;
};

// Dropout

class Dropout : public Module {
 public:
  explicit Dropout(double probability = 0.5, bool in_place = false);
  Tensor forward(const Tensor& input) override;
  double p;
  bool inplace;
};

class Dropout2d : public Dropout {
 public:
  using Dropout::Dropout;
  Tensor forward(const Tensor& input) override;
};

}  // namespace rushlight::nn
