#include "array/compute.h"
#include "array/storage.h"
#include "autograd/move.h"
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
  if (array.storage()->is_lent) return {copy_of(array), 0};
  return {array, array.storage()->version()};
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
      check_current(op_->name(), input->data);
      if (may_record && input->current_node() != nullptr) {
        call_.sources_.resize(inputs.size());
        call_.sources_[i] = input->node;
      }
    }
  }

  Tensor make_result() && {
    auto result = std::make_shared<TensorImpl>(op_->forward(call_));
    result->node = record(result->data);
    if (!inputs_.empty() && result->data.storage() == call_.input(0).storage()) {
      const std::shared_ptr<TensorImpl>& viewed = inputs_[0].impl();
      result->base = viewed->base != nullptr ? viewed->base : viewed;
      result->base_sequence = result->base->node != nullptr ? result->base->node->sequence : 0;
      result->made_without_grad = viewed->made_without_grad || !is_grad_enabled();
    } else if (!result->data.is_contiguous() && std::ranges::all_of(call_.inputs(), is_plain)) {
      result->data.storage()->chosen_order = result->data.order();
    }
    return Tensor(std::move(result));
  }

  std::vector<Tensor> make_results() && {
    std::vector<Array>& arrays = call_.further_results_;
    Array first = op_->forward(call_);
    arrays.insert(arrays.begin(), std::move(first));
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
    const Array& data = inputs_[0].array();
    TensorImpl& target = *inputs_[0].impl();
    check_writable(op_->name(), data);
    if (target.base != nullptr && target.base->data.storage() != data.storage())
      target.base = nullptr;
    if (is_grad_enabled()) check_history_can_change(target);
    // A base that nothing else can reach has no history to keep up.
    if (target.base.use_count() == 1 && is_grad_enabled()) target.base = nullptr;

    call_.in_place_ = true;
    op_->forward(call_);
    data.storage()->note_write();
    std::shared_ptr<Node> node = record(data);
    if (node == nullptr) return;
    if (target.base == nullptr) return target.replace_node(std::move(node));
    // The view's own node is renewed from the base when it is next needed.
    target.base->replace_node(node_after_write(*target.base, data, std::move(node)));
  }

 private:
  /// Whether the user asked for no special order of axes.
  static bool is_plain(const Array& input) {
    return !input.defined() || input.order() == Dims::ascending(input.rank()) ||
           stands_for_contiguous(input);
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

  std::shared_ptr<Node> record(const Array& result) {
    return call_.recording() && is_floating(result.dtype()) ? make_node(result) : nullptr;
  }

  std::shared_ptr<Node> make_node(const Array& result) {
    if (call_.keeps_result_) call_.kept_.push_back(kept_form(result));
    auto node = std::make_shared<Node>(std::move(op_), std::move(call_.sources_), result);
    node->kept = std::move(call_.kept_);
    if (Profiler* profiler = Profiler::current()) profiler->note_node(node->sequence);
    return node;
  }

  std::shared_ptr<const Op> op_;
  Inputs inputs_;
  ForwardCall call_;
};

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
