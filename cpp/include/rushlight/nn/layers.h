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

// Norms

/// A norm, which can take on a leaky ReLU that follows it.
class Norm : public Module {
 public:
  Tensor forward(const Tensor& input) override { return normalize(input, 1); }
  virtual Tensor normalize(const Tensor& input, double slope) = 0;
  virtual void reset_parameters();

  double eps;
  Tensor weight, bias;

 protected:
  Norm(Index size, double epsilon, bool affine);
};

struct BatchNormSettings {
  double eps = 1e-5;
  std::optional<double> momentum = 0.1;  ///< without one, all batches weigh the same
  bool affine = true;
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
  GroupNorm(Index groups, Index channels, double epsilon = 1e-5, bool affine = true);
  Tensor normalize(const Tensor& input, double slope) override;

  Index num_groups, num_channels;
};

// Resizing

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

}  // namespace rushlight::nn
