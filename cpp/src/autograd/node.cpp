#include "autograd/node.h"

#include <atomic>
#include <iterator>

#include "array/stand_in.h"
#include "autograd/view_history.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

std::atomic<std::uint64_t> nodes_made = 0;
thread_local bool grad_enabled = true;

std::uint64_t next_sequence() { return nodes_made.fetch_add(1, std::memory_order_relaxed) + 1; }

}  // namespace

bool is_grad_enabled() { return grad_enabled; }
void set_grad_enabled(bool enabled) { grad_enabled = enabled; }

Node::Node(std::shared_ptr<const Op> maker, std::vector<std::shared_ptr<Node>> inputs,
           const Array& value)
    : op(std::move(maker)),
      sources(std::move(inputs)),
      shape(value.shape()),
      order(physical_order(value)),
      dtype(value.dtype()),
      device(value.device()),
      sequence(next_sequence()) {}

Node::Node(const Dims& value_shape, const Dims& value_order, DType value_dtype, Device value_device)
    : shape(value_shape),
      order(value_order),
      dtype(value_dtype),
      device(value_device),
      sequence(next_sequence()) {}

Node::~Node() {
  // A long chain would overflow the stack, so the outermost destructor frees all that follow.
  thread_local std::vector<std::shared_ptr<Node>>* doomed = nullptr;
  if (doomed != nullptr) {
    std::ranges::move(sources, std::back_inserter(*doomed));
    return;
  }
  doomed = &sources;
  // A user's op or hook may hold tensors, and so more nodes.
  op.reset();
  hooks.reset();
  while (!sources.empty()) {
    const std::shared_ptr<Node> last = std::move(sources.back());
    sources.pop_back();
  }
  doomed = nullptr;
}

std::vector<const Tensor::Hook*> TensorImpl::exclusive_hooks() const {
  const std::shared_ptr<Node>& own = node != nullptr ? node : dormant_node;
  std::vector<const Tensor::Hook*> hooks;
  if (own.use_count() != 1 || own->hooks == nullptr) return hooks;
  for (const auto& [number, hook] : *own->hooks) hooks.push_back(&hook);
  return hooks;
}

const std::shared_ptr<Node>& TensorImpl::current_node() {
  if (base == nullptr || made_without_grad) return node;
  const std::uint64_t sequence = base->node != nullptr ? base->node->sequence : 0;
  if (sequence == base_sequence) return node;
  if (base->data.storage() != data.storage()) {
    base = nullptr;  // it has been pointed at other memory
    return node;
  }
  replace_node(base->node != nullptr ? node_of_view(*base, data) : nullptr);
  base_sequence = sequence;
  return node;
}

void TensorImpl::replace_node(std::shared_ptr<Node> next) {
  if (node != nullptr && node->receiver.lock().get() == this) {
    if (next != nullptr) next->receiver = node->receiver;
    node->receiver.reset();
  }
  node = std::move(next);
}

std::shared_ptr<Node> node_of_result(const std::shared_ptr<Node>& joint, Index result,
                                     const Array& values) {
  std::shared_ptr<Node> node = joint->results.at(result).lock();
  if (node == nullptr)
    joint->results[result] = node = std::make_shared<Node>(joint->op, std::vector{joint}, values);
  return node;
}

Tensor with_history(Array values, std::shared_ptr<Node> node) {
  Tensor tensor(std::move(values));
  if (tensor.defined()) tensor.impl()->node = std::move(node);
  return tensor;
}

void check_writable(std::string_view op, const Array& array) {
  if (!array.storage()->is_writable()) {
    fail(ErrorKind::Value, op, ": cannot write to a tensor that shares read-only memory (shape ",
         array.shape(), "); clone() it first");
  }
  if (array.is_broadcast()) {
    fail(ErrorKind::State, op, ": cannot write to a tensor whose elements share memory (shape ",
         array.shape(), ", strides ", array.strides(), "); clone() it first");
  }
}

}  // namespace rushlight
