#include <array>

#include "array/compute.h"
#include "autograd/watcher.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "rushlight/nn/functional.h"
#include "rushlight/nn/loss_log.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

using nn::ClassLossOptions;
using nn::Reduce;

Tensor reduce(const Tensor& losses, Reduce reduction) {
  if (reduction == Reduce::None) return losses;
  return reduction == Reduce::Mean ? mean(losses) : sum(losses);
}

/// The losses of input and target, element by element.
Tensor compare(std::string_view op, const Elementwise& loss, const Tensor& input,
               const Tensor& target) {
  check_float(op, "the target", target.array(), check_real(op, "the input", input.array()));
  if (input.shape() != target.shape()) {
    fail(ErrorKind::Shape, op, ": the input has shape ", input.shape(),
         " but the target has shape ", target.shape(), "; they must be equal");
  }
  return map(loss, {input, target});
}

Tensor weighted(std::string_view op, const Tensor& losses, const Tensor& weight) {
  if (!weight.defined()) return losses;
  check_broadcasts_to(op, weight.shape(), losses.shape());
  return losses * weight;
}

void check_probabilities(const char* op, const char* role, const Array& values) {
  if (values.numel() == 0 || Watcher::current() != nullptr) return;  // a graph holds no such check
  const Array lowest = reduced(values, Dims::ascending(values.rank()), Reduction::Min);
  const Array highest = reduced(values, Dims::ascending(values.rank()), Reduction::Max);
  kernels_of(values).check_probabilities(
      {op, role, buffer_of(lowest), buffer_of(highest), values.dtype()});
}

int class_axis(std::string_view op, const Array& scores) {
  check_real(op, "the input", scores);
  if (scores.rank() == 0)
    fail(ErrorKind::Shape, op, ": the input must be (C) or (N, C, ...), but has shape []");
  return scores.rank() > 1 ? 1 : 0;
}

/// Inputs: log-probabilities, labels, class weights.
class Nll final : public Op {
 public:
  /// `caller` is the function that errors name.
  Nll(const char* caller, Index ignored_label, Reduce reduction)
      : caller_(caller), ignored_label_(ignored_label), reduction_(reduction) {}

  std::string_view name() const override { return "nll_loss"; }
  Record attributes() const override {
    return {{"ignore_index", ignored_label_}, {"reduction", nn::name_of(reduction_)}};
  }

  Array forward(ForwardCall& call) const override {
    const int axis = class_axis(caller_, call.input(0));
    check(call, axis);
    const Array scores = laid_out(call.input(0), class_order(call.input(0), axis));
    const Array labels = contiguous(converted(call.input(1), DType::Int64));
    const Array class_weights = contiguous(call.input(2));
    const Array losses = floats_beside(scores, labels.shape());
    const Array row_weights =
        reduction_ == Reduce::Mean ? floats_beside(scores, labels.shape()) : Array();
    NllArgs args = describe(scores, labels, class_weights, losses);
    args.row_weights = buffer_of(row_weights);
    kernels_of(scores).nll(args);

    const Array total_weight = row_weights.defined() ? total_of(row_weights) : Array();
    call.keep({labels, class_weights, total_weight});
    Array result = reduction_ == Reduce::None ? losses : total_of(losses);
    if (total_weight.defined()) evaluate({Formula::div}, {result, total_weight}, result);
    return result;
  }

  void backward(BackwardCall& call) const override {
    const Array& labels = call.kept(0);
    const Array per_row = floats_beside(call.gradient(), labels.shape());
    if (reduction_ == Reduce::Mean) {
      evaluate({Formula::div}, {call.gradient(), call.kept(2)}, per_row);
    } else {
      copy(per_row, call.gradient());
    }
    const Dims& shape = call.input_shape(0);
    const Dims rows = Dims::ascending(shape.size());
    Array scores = floats_beside(call.gradient(), shape,
                                 call.input_order(0) == rows ? rows : with_innermost(rows, 1));
    fill(scores, 0);
    kernels_of(scores).nll_gradient(describe(scores, labels, call.kept(1), per_row));
    call.give(0, std::move(scores));
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give_transpose([this](const Tensor& scores, const TensorBackwardCall& later) {
      return apply_op<Nll>({scores, Tensor(later.kept(0)), Tensor(later.kept(1))}, caller_,
                           ignored_label_, reduction_);
    });
  }

 private:
  static Array total_of(const Array& values) {
    return reshaped(reduced(values, Dims::ascending(values.rank()), Reduction::Sum), {});
  }

  void check(const ForwardCall& call, int axis) const {
    const Dims& shape = call.input(0).shape();
    const Array& labels = call.input(1);
    if (labels.dtype() != DType::Int64 && labels.dtype() != DType::UInt8) {
      fail(ErrorKind::DType, caller_, ": labels must be int64, but are ", labels.dtype(),
           " (shape ", labels.shape(), "); convert them with .long()");
    }
    if (labels.shape() != shape.without(axis)) {
      fail(ErrorKind::Shape, caller_, ": an input of shape ", shape, " needs labels of shape ",
           shape.without(axis), ", but they have shape ", labels.shape());
    }
    check_optional_vector(caller_, "the class weights", call.input(2), shape[axis],
                          call.input(0).dtype());
    if (call.wants(2))
      fail(ErrorKind::Unsupported, caller_, ": the class weights cannot require grad");
  }

  NllArgs describe(const Array& scores, const Array& labels, const Array& class_weights,
                   const Array& losses) const {
    const int axis = class_axis(caller_, scores);
    return {caller_,           labels.numel(),
            scores.size(axis), scores.size(axis) > 1 ? scores.strides()[axis] : 1,
            ignored_label_,    buffer_of(scores),
            buffer_of(labels), buffer_of(class_weights),
            buffer_of(losses), {},
            scores.dtype()};
  }

  const char* caller_;
  Index ignored_label_;
  Reduce reduction_;
};

Tensor plain_cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight,
                           const ClassLossOptions& options) {
  constexpr const char* kOp = "cross_entropy";
  const double smoothing = options.label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1)) {
    fail(ErrorKind::Value, kOp, ": label_smoothing must lie in [0, 1], but got ", smoothing);
  }
  const int axis = class_axis(kOp, input.array());
  const Index classes = input.size(axis);
  const Tensor scores = nn::log_softmax(input, axis);
  const auto nll = [&](const Tensor& values, Reduce reduction) {
    return apply_op<Nll>({values, target, weight}, kOp, options.ignore_index, reduction);
  };
  const bool probabilities = is_floating(target.dtype()) && target.shape() == input.shape();
  if (!probabilities && smoothing == 0) return nll(scores, options.reduction);

  if (weight.defined())
    check_optional_vector(kOp, "the class weights", weight.array(), classes, input.dtype());
  const Dims along_classes = Dims::filled(input.rank(), 1).with(axis, classes);
  const Tensor surprises = weight.defined() ? scores * -reshape(weight, along_classes) : -scores;
  const double share = smoothing / static_cast<double>(classes);
  if (probabilities)
    return reduce(sum(surprises * (target * (1 - smoothing) + share), {axis}), options.reduction);

  const Tensor sharp = nll(scores, Reduce::None);
  const Tensor losses = sharp * (1 - smoothing) +
                        where(ne(target, options.ignore_index), sum(surprises, {axis}), 0) * share;
  if (options.reduction != Reduce::Mean) return reduce(losses, options.reduction);
  // Scores of -1 make the loss count the labels' weights.
  return sum(losses) / nll(expand(Operand(-1.0).beside(input), input.shape()), Reduce::Sum);
}

/// Returns `result`, once this thread's LossLog has it.
Tensor logged(const char* name, const Tensor& input, const Tensor& target, Reduce reduction,
              std::initializer_list<std::pair<const char*, Field>> options, Tensor result) {
  if (LossLog* log = LossLog::current()) {
    Record all{{"reduction", nn::name_of(reduction)}};
    for (const auto& [option, value] : options) all.set(option, value);
    log->add(name, input, target, std::move(all), result);
  }
  return result;
}

}  // namespace

const char* nn::name_of(Reduce reduction) {
  return std::array{"none", "mean", "sum"}[static_cast<int>(reduction)];
}

Tensor nn::mse_loss(const Tensor& input, const Tensor& target, Reduce reduction) {
  constexpr const char* kOp = "mse_loss";
  const Tensor losses = compare(kOp, {Formula::squared_error}, input, target);
  return logged(kOp, input, target, reduction, {}, reduce(losses, reduction));
}

Tensor nn::binary_cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight,
                                Reduce reduction) {
  constexpr const char* kOp = "binary_cross_entropy";
  const Tensor losses = compare(kOp, {Formula::binary_cross_entropy}, input, target);
  check_probabilities(kOp, "the input", input.array());
  check_probabilities(kOp, "the target", target.array());
  return logged(kOp, input, target, reduction, {{"weight", weight}},
                reduce(weighted(kOp, losses, weight), reduction));
}

Tensor nn::l1_loss(const Tensor& input, const Tensor& target, Reduce reduction) {
  constexpr const char* kOp = "l1_loss";
  const Tensor losses = compare(kOp, {Formula::absolute_error}, input, target);
  return logged(kOp, input, target, reduction, {}, reduce(losses, reduction));
}

Tensor nn::smooth_l1_loss(const Tensor& input, const Tensor& target, Reduce reduction,
                          double beta) {
  constexpr const char* kOp = "smooth_l1_loss";
  if (!(beta >= 0)) fail(ErrorKind::Value, kOp, ": beta cannot be negative, but got ", beta);
  const Elementwise loss =
      beta > 0 ? Elementwise{Formula::huber, beta, 1 / beta} : Elementwise{Formula::absolute_error};
  return logged(kOp, input, target, reduction, {{"beta", beta}},
                reduce(compare(kOp, loss, input, target), reduction));
}

Tensor nn::huber_loss(const Tensor& input, const Tensor& target, Reduce reduction, double delta) {
  constexpr const char* kOp = "huber_loss";
  if (!(delta > 0)) fail(ErrorKind::Value, kOp, ": delta must be positive, but got ", delta);
  const Tensor losses = compare(kOp, {Formula::huber, delta, 1}, input, target);
  return logged(kOp, input, target, reduction, {{"delta", delta}}, reduce(losses, reduction));
}

Tensor nn::binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                            const Tensor& weight, Reduce reduction,
                                            const Tensor& pos_weight) {
  constexpr const char* kOp = "binary_cross_entropy_with_logits";
  Tensor losses = compare(kOp, {Formula::logit_cross_entropy}, input, target);
  if (pos_weight.defined()) {
    const Tensor positive_losses =
        map({Formula::logit_cross_entropy}, {input, Operand(1.0).beside(input)});
    losses = losses + weighted(kOp, target, pos_weight - 1) * positive_losses;
  }
  return logged(kOp, input, target, reduction, {{"weight", weight}, {"pos_weight", pos_weight}},
                reduce(weighted(kOp, losses, weight), reduction));
}

Tensor nn::nll_loss(const Tensor& input, const Tensor& target, const Tensor& weight,
                    const ClassLossOptions& options) {
  constexpr const char* kOp = "nll_loss";
  return logged(
      kOp, input, target, options.reduction,
      {{"weight", weight}, {"ignore_index", options.ignore_index}},
      apply_op<Nll>({input, target, weight}, kOp, options.ignore_index, options.reduction));
}

Tensor nn::cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight,
                         const ClassLossOptions& options) {
  return logged("cross_entropy", input, target, options.reduction,
                {{"weight", weight},
                 {"ignore_index", options.ignore_index},
                 {"label_smoothing", options.label_smoothing}},
                plain_cross_entropy(input, target, weight, options));
}

CatalogEntries losses_entries() {
  return {{"nll_loss", "scores labels weights?", "ignore_index reduction", [](const StoredCall& c) {
             return nn::nll_loss(c[0], c[1], c[2],
                                 {.ignore_index = c.integer("ignore_index"),
                                  .reduction = choice_from(c, "reduction", nn::Reduce::Sum)});
           }}};
}

}  // namespace rushlight
