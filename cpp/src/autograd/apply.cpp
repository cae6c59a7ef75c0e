#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/move.h"
#include "autograd/strides.h"
#include "autograd/view_history.h"
#include "autograd/watcher.h"
#include "core/profiler.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

bool is_mixed(const Op& op, Inputs inputs) {
  return inputs.size() > 1 && inputs[0].defined() &&
         std::ranges::any_of(inputs.subspan(1),
                             [device = inputs[0].device()](const Tensor& input) {
                               return input.defined() && input.device() != device;
                             }) &&
         !op.traits().crosses_devices;
}

/// As in PyTorch, a single number on the CPU may join tensors elsewhere. Nothing else moves
/// unasked.
std::vector<Tensor> on_one_device(const Op& op, Inputs inputs, bool in_place) {
  const auto may_move = [&](const Tensor& input) {
    return !input.defined() ||
           (input.rank() == 0 && input.device().is_cpu() && !(in_place && input.is(inputs[0])));
  };
  const Tensor& anchor = *std::ranges::find_if_not(inputs, may_move);
  std::vector<Tensor> together;
  for (const Tensor& input : inputs) {
    if (!may_move(input) && input.device() != anchor.device()) {
      fail(ErrorKind::State, op.name(), ": one input is on ", anchor.device().name(), " (shape ",
           anchor.shape(), ") but another is on ", input.device().name(), " (shape ", input.shape(),
           "); bring them together with to()");
    }
    const bool moves = input.defined() && input.device() != anchor.device();
    together.push_back(moves ? apply_op<Move>({input}, anchor.device()) : input);
  }
  return together;
}

Kept kept_form(const Array& array) {
  if (array.is_lent()) return {copy_of(array), 0};
  return {array, array.version()};
}

}  // namespace

/// One use of an op.
class Application {
 public:
  Application(std::shared_ptr<const Op> op, Inputs inputs) : op_(std::move(op)), inputs_(inputs) {
    const bool may_record = is_grad_enabled();
    call_.inputs_.reserve(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      TensorImpl* input = inputs[i].impl().get();
      // Only the first input is never optional.
      call_.inputs_.push_back(input != nullptr || i == 0 ? inputs[i].array() : Array());
      if (input == nullptr) continue;
      has_stand_ins_ |= input->data.storage()->has_stand_in();
      is_row_major_ &= has_row_major_strides(input->data);
      if (may_record && input->current_node() != nullptr) {
        call_.sources_.resize(inputs.size());
        call_.sources_[i] = input->node;
      }
    }
    if (has_stand_ins_) [[unlikely]]
      use_stand_ins();
  }

  Tensor make_result() && {
    auto result = std::make_shared<TensorImpl>(op_->forward(call_));
    if (has_stand_ins_ && shares_a_stand_in(result->data)) [[unlikely]]
      result->data = forward_without_stand_ins();
    if (!inputs_.empty() && result->data.storage() == call_.input(0).storage()) {
      const std::shared_ptr<TensorImpl>& viewed = inputs_[0].impl();
      result->base = viewed->base != nullptr ? viewed->base : viewed;
      result->base_sequence = result->base->node != nullptr ? result->base->node->sequence : 0;
      result->made_without_grad = viewed->made_without_grad || !is_grad_enabled();
    } else {
      present(result->data);
    }
    result->node = node_for(result->data);
    return Tensor(std::move(result));
  }

  std::vector<Tensor> make_results() && {
    std::vector<Array>& arrays = call_.further_results_;
    Array first = op_->forward(call_);
    arrays.insert(arrays.begin(), std::move(first));
    for (Array& array : arrays) present(array);
    const std::shared_ptr<Node> joint = call_.recording() ? make_node(arrays[0]) : nullptr;
    if (joint != nullptr) joint->results.resize(arrays.size());
    std::vector<Tensor> results;
    for (const Array& array : arrays) {
      const bool has_history = joint != nullptr && is_floating(array.dtype());
      results.push_back(with_history(
          array, has_history ? node_of_result(joint, std::ssize(results), array) : nullptr));
    }
    return results;
  }

  void overwrite_input() && {
    const Array data = inputs_[0].array();
    TensorImpl& target = *inputs_[0].impl();
    check_writable(op_->name(), data);
    if (target.base != nullptr && target.base->data.storage() != data.storage())
      target.base = nullptr;
    if (is_grad_enabled()) check_history_can_change(target);
    // A base that nothing else can reach has no history to keep up.
    if (target.base.use_count() == 1 && is_grad_enabled()) target.base = nullptr;

    call_.in_place_ = true;
    op_->forward(call_);
    finish_write(data, call_.input(0));
    std::shared_ptr<Node> node = node_for(data);
    if (node == nullptr) return;
    if (target.base == nullptr) return target.replace_node(std::move(node));
    // The view's own node is renewed from the base when it is next needed.
    target.base->replace_node(node_after_write(*target.base, data, std::move(node)));
  }

 private:
  void use_stand_ins() {
    has_stand_ins_ = !op_->traits().handles_strides;
    if (!has_stand_ins_) return;
    // Storages that must settle do so first, so that inputs which share memory still do.
    for (const Array& input : call_.inputs_) physical(input);
    for (Array& input : call_.inputs_) input = physical(std::move(input));
  }

  bool shares_a_stand_in(const Array& result) const {
    return std::ranges::any_of(call_.inputs_, [&](const Array& input) {
      return input.storage() == result.storage() && input.storage()->link() != nullptr;
    });
  }

  /// For an op that turned out to return a view, which must be one of the input itself.
  Array forward_without_stand_ins() {
    call_.kept_.clear();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].defined()) call_.inputs_[i] = inputs_[i].array();
    }
    return op_->forward(call_);
  }

  /// Gives a result PyTorch's strides, unless it is memory that others can see.
  void present(Array& result) const {
    if (is_row_major_ && has_row_major_strides(result)) [[likely]]
      return;
    const auto keepers = std::ranges::count_if(
        call_.kept_, [&](const Kept& kept) { return kept.array.storage() == result.storage(); });
    if (op_->traits().handles_strides || result.storage().use_count() > 1 + keepers ||
        result.storage()->is_borrowed() || result.is_broadcast())
      return;
    const Dims strides = op_->result_strides(inputs_, result.shape());
    result = presented(physical(std::move(result)), strides);
  }

  void check_history_can_change(const TensorImpl& target) const {
    const TensorImpl& owner = target.base != nullptr ? *target.base : target;
    if (owner.node != nullptr && owner.node->op == nullptr) {
      fail(ErrorKind::State, op_->name(), ": a leaf that requires grad (shape ", owner.data.shape(),
           "), or a view of one, cannot be changed in place, except under no_grad");
    }
    if (target.made_without_grad && (owner.node != nullptr || call_.recording())) {
      fail(ErrorKind::State, op_->name(),
           ": a view made under no_grad cannot be changed in place while gradients are recorded");
    }
  }

  std::shared_ptr<Node> node_for(const Array& result) {
    return call_.recording() && is_floating(result.dtype()) ? make_node(result) : nullptr;
  }

  std::shared_ptr<Node> make_node(const Array& result) {
    if (call_.keeps_result_) {
      const bool keeps_stand_in =
          result.storage()->has_stand_in() && !op_->traits().handles_strides;
      call_.kept_.push_back(keeps_stand_in ? kept_form(physical(result)) : kept_form(result));
    }
    auto node = std::make_shared<Node>(std::move(op_), std::move(call_.sources_), result);
    node->kept = std::move(call_.kept_);
    if (Profiler* profiler = Profiler::current()) profiler->note_node(node->sequence);
    return node;
  }

  std::shared_ptr<const Op> op_;
  Inputs inputs_;
  ForwardCall call_;
  bool has_stand_ins_ = false;  ///< among the call's inputs
  bool is_row_major_ = true;    ///< as users see the inputs
};

Dims Op::result_strides(Inputs /*inputs*/, const Dims& shape) const {
  return row_major_strides(shape);
}

Tensor apply_op(std::shared_ptr<const Op> op, Inputs inputs) {
  if (is_mixed(*op, inputs)) [[unlikely]]
    return apply_op(op, on_one_device(*op, inputs, false));
  if (Watcher* watcher = Watcher::current()) return watcher->apply(std::move(op), inputs, false);
  const Profiler::Span span(op->name(), "forward");
  return Application(std::move(op), inputs).make_result();
}

Tensor apply_op_in_place(std::shared_ptr<const Op> op, Inputs inputs) {
  if (is_mixed(*op, inputs)) [[unlikely]]
    return apply_op_in_place(op, on_one_device(*op, inputs, true));
  if (Watcher* watcher = Watcher::current()) return watcher->apply(std::move(op), inputs, true);
  const Profiler::Span span(op->name(), "forward");
  Application(std::move(op), inputs).overwrite_input();
  return inputs[0];
}

std::vector<Tensor> apply_op_for_all(std::shared_ptr<const Op> op, Inputs inputs) {
  if (is_mixed(*op, inputs)) [[unlikely]]
    return apply_op_for_all(op, on_one_device(*op, inputs, false));
  if (Watcher* watcher = Watcher::current()) return watcher->apply_for_all(std::move(op), inputs);
  const Profiler::Span span(op->name(), "forward");
  return Application(std::move(op), inputs).make_results();
}

void ForwardCall::keep(std::initializer_list<Array> arrays) {
  if (!recording()) return;
  kept_.reserve(kept_.size() + arrays.size());
  for (const Array& array : arrays) {
    if (!array.defined()) {
      kept_.emplace_back();
    } else if (in_place_ && array.storage() == input(0).storage()) {
      kept_.push_back({copy_of(array), 0});  // the op is about to overwrite it
    } else {
      kept_.push_back(kept_form(array));
    }
  }
}

}  // namespace rushlight
