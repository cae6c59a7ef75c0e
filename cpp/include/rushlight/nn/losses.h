// The losses of functional.h, as modules that hold their settings.
#pragma once

#include "rushlight/nn/functional.h"
#include "rushlight/nn/module.h"

namespace rushlight::nn {

class Loss : public Module {
 public:
  virtual Tensor operator()(const Tensor& input, const Tensor& target) const = 0;

  Reduce reduction;
  Tensor weight;  ///< undefined in losses that have none

 protected:
  explicit Loss(Reduce how, Tensor weights = {}) : reduction(how), weight(std::move(weights)) {
    register_buffer("weight", weight);
  }
};

class MSELoss : public Loss {
 public:
  explicit MSELoss(Reduce how = Reduce::Mean) : Loss(how) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return mse_loss(input, target, reduction);
  }
};

class BCELoss : public Loss {
 public:
  explicit BCELoss(Tensor weights = {}, Reduce how = Reduce::Mean)
      : Loss(how, std::move(weights)) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return binary_cross_entropy(input, target, weight, reduction);
  }
};

class NLLLoss : public Loss {
 public:
  explicit NLLLoss(Tensor weights = {}, const ClassLossOptions& options = {})
      : Loss(options.reduction, std::move(weights)), ignore_index(options.ignore_index) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return nll_loss(input, target, weight, {ignore_index, reduction});
  }
  Index ignore_index;
};

class CrossEntropyLoss : public Loss {
 public:
  explicit CrossEntropyLoss(Tensor weights = {}, const ClassLossOptions& options = {})
      : Loss(options.reduction, std::move(weights)),
        ignore_index(options.ignore_index),
        label_smoothing(options.label_smoothing) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return cross_entropy(input, target, weight, {ignore_index, reduction, label_smoothing});
  }
  Index ignore_index;
  double label_smoothing;
};

}  // namespace rushlight::nn
