// Each optimizer has the rule, the option names and the state of its namesake in torch.optim.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "rushlight/value.h"

namespace rushlight::optim {

/// All that an optimizer needs to resume. Parameters are known by their number, across all groups.
struct OptimizerState {
  std::vector<Record> param_groups;  ///< whose "params" are those numbers
  std::map<Index, Record> state;
};

/// Parameters come in groups. A group is a Record of "params" and of options such as "lr", which
/// may be changed between steps.
class Optimizer : public Stateful {
 public:
  explicit Optimizer(Record default_options) : defaults(std::move(default_options)) {}

  /// Updates every parameter that has a gradient.
  virtual void step();
  void zero_grad(bool set_to_none = true) const;

  /// Options that the group lacks come from `defaults`.
  void add_param_group(Record group);
  const std::vector<std::shared_ptr<Record>>& param_groups() const { return groups_; }
  /// Of all groups, in order.
  std::vector<Tensor> parameters() const override;

  /// What the optimizer remembers about a parameter: empty before its first step.
  const std::shared_ptr<Record>& state_of(const Tensor& parameter);

  /// Shares the state's tensors.
  OptimizerState state_dict();
  /// Copies them. Everything is checked before anything changes.
  void load_state_dict(const OptimizerState& saved);
  // The same two, as a file holds them.
  Value saved_state() override;
  void restore_state(const Value& saved) override;
  std::string kind() const override { return "Optimizer"; }

  /// Sets the "lr" of every group.
  void set_lr(double rate) const;

  Record defaults;

 protected:
  /// Fails if the group's options make no sense.
  virtual void check_options(const Record& /*group*/) const {}
  /// Fails if the state cannot be that of the parameter.
  virtual void check_state(const Tensor& /*parameter*/, const Record& /*state*/) const {}
  /// For constructors: makes one group, unless there are no parameters.
  void adopt(std::vector<Tensor> parameters);

 private:
  void complete(Record& group) const;

  std::vector<std::shared_ptr<Record>> groups_;
  std::unordered_map<std::shared_ptr<TensorImpl>, std::shared_ptr<Record>> state_;
};

/// An optimizer whose step is one fused pass over each group.
class FusedOptimizer : public Optimizer {
 public:
  void step() override;

 protected:
  struct Rule;
  using Optimizer::Optimizer;
  virtual Rule rule_for(const Record& group) const = 0;
  void check_options(const Record& group) const override;
  void check_state(const Tensor& parameter, const Record& state) const override;
};

struct SgdOptions {
  double lr = 1e-3, momentum = 0, dampening = 0, weight_decay = 0;
  bool nesterov = false, maximize = false;
};

class SGD : public FusedOptimizer {
 public:
  explicit SGD(std::vector<Tensor> parameters, const SgdOptions& options = {});
  std::string kind() const final { return "SGD"; }

 private:
  Rule rule_for(const Record& group) const final;
};

struct AdamOptions {
  double lr = 1e-3, beta1 = 0.9, beta2 = 0.999, eps = 1e-8, weight_decay = 0;
  bool amsgrad = false, maximize = false, decoupled_weight_decay = false;
};

class Adam : public FusedOptimizer {
 public:
  explicit Adam(std::vector<Tensor> parameters, const AdamOptions& options = {});
  std::string kind() const final { return "Adam"; }

 private:
  Rule rule_for(const Record& group) const final;
};

/// Adam, with a decay that shrinks the weights directly.
class AdamW : public Adam {
 public:
  explicit AdamW(std::vector<Tensor> parameters, AdamOptions options = {.weight_decay = 0.01});
};

struct RmsPropOptions {
  double lr = 1e-2, alpha = 0.99, eps = 1e-8, weight_decay = 0, momentum = 0;
  bool centered = false, maximize = false;
};

class RMSprop : public FusedOptimizer {
 public:
  explicit RMSprop(std::vector<Tensor> parameters, const RmsPropOptions& options = {});
  std::string kind() const final { return "RMSprop"; }

 private:
  Rule rule_for(const Record& group) const final;
};

struct AdadeltaOptions {
  double lr = 1, rho = 0.9, eps = 1e-6, weight_decay = 0;
  bool maximize = false;
};

class Adadelta : public FusedOptimizer {
 public:
  explicit Adadelta(std::vector<Tensor> parameters, const AdadeltaOptions& options = {});
  std::string kind() const final { return "Adadelta"; }

 private:
  Rule rule_for(const Record& group) const final;
};

}  // namespace rushlight::optim
