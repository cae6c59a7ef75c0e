// The losses of functional.h, as modules that hold their settings.
#pragma once

#include "rushlight/nn/functional.h"
#include "rushlight/nn/multi_module.h"

namespace rushlight::nn {

class Loss : public MultiModule {
 public:
  virtual Tensor operator()(const Tensor& input, const Tensor& target) const = 0;
  Value forward_all(const Value::List& arguments) override {
    const auto [input, target] = unpack<2>(arguments, "the input and the target");
    return (*this)(input, target);
  }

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

class L1Loss : public Loss {
 public:
  explicit L1Loss(Reduce how = Reduce::Mean) : Loss(how) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return l1_loss(input, target, reduction);
  }
};

class SmoothL1Loss : public Loss {
 public:
  explicit SmoothL1Loss(Reduce how = Reduce::Mean, double bend = 1) : Loss(how), beta(bend) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return smooth_l1_loss(input, target, reduction, beta);
  }
  double beta;
};

class HuberLoss : public Loss {
 public:
  explicit HuberLoss(Reduce how = Reduce::Mean, double bend = 1) : Loss(how), delta(bend) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return huber_loss(input, target, reduction, delta);
  }
  double delta;
};

class BCELoss : public Loss {
 public:
  explicit BCELoss(Tensor weights = {}, Reduce how = Reduce::Mean)
      : Loss(how, std::move(weights)) {}
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return binary_cross_entropy(input, target, weight, reduction);
  }
};

class BCEWithLogitsLoss : public Loss {
 public:
  explicit BCEWithLogitsLoss(Tensor weights = {}, Reduce how = Reduce::Mean,
                             Tensor positive_weights = {})
      : Loss(how, std::move(weights)), pos_weight(std::move(positive_weights)) {
    register_buffer("pos_weight", pos_weight);
  }
  Tensor operator()(const Tensor& input, const Tensor& target) const override {
    return binary_cross_entropy_with_logits(input, target, weight, reduction, pos_weight);
  }
  Tensor pos_weight;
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
