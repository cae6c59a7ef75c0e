#include "rushlight/tensor.h"

#include <atomic>

#include "array/compute.h"
#include "array/host.h"
#include "array/stand_in.h"
#include "autograd/node.h"
#include "autograd/watcher.h"
#include "rushlight/autograd.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

template <class T>
T only_value(const Tensor& tensor) {
  const bool is_at_hand = tensor.dtype() == dtype_of<T>() && tensor.device().is_cpu() &&
                          !tensor.array().storage()->has_stand_in();
  return is_at_hand ? *static_cast<const T*>(tensor.host_data()) : tensor.to_vector<T>()[0];
}

}  // namespace

Tensor::Tensor(Array data)
    : impl_(data.defined() ? std::make_shared<TensorImpl>(std::move(data)) : nullptr) {}

Tensor Tensor::parameter(const Tensor& data, bool requires_grad) {
  return Tensor(std::make_shared<ParameterImpl>(data.array())).set_requires_grad(requires_grad);
}

TensorImpl& Tensor::state() const {
  if (impl_ == nullptr) fail(ErrorKind::DType, "a tensor is required here, but none was given");
  return *impl_;
}

const Array& Tensor::own_array() const { return state().data; }
bool Tensor::is_writable() const { return array().storage()->is_writable(); }

const Array& Tensor::read() const {
  if (Watcher* watcher = Watcher::current()) watcher->read(*this);
  return array();
}

void* Tensor::host_data() const {
  const Array data = read();
  if (!device().is_cpu())
    fail(ErrorKind::DType, "the host cannot share the memory of a tensor on ", device().name(),
         "; copy it with cpu() first");
  auto* const start = static_cast<std::byte*>(data.storage()->handle());
  data.storage()->note_change();
  return start + data.offset() * size_of(data.dtype());
}

template <class T>
std::vector<T> Tensor::to_vector() const {
  const Array data = physical(read());
  std::vector<T> values(data.numel());
  copy(host_array(values.data(), data.shape()), data);
  return values;
}

template std::vector<float> Tensor::to_vector() const;
template std::vector<double> Tensor::to_vector() const;
template std::vector<Index> Tensor::to_vector() const;
template std::vector<std::uint8_t> Tensor::to_vector() const;

Scalar Tensor::item() const {
  if (numel() != 1) {
    fail(ErrorKind::Shape, "item: only a tensor with one element is a number, but this has shape ",
         shape());
  }
  if (is_floating(dtype()))
    return dtype() == DType::Float32 ? only_value<float>(*this) : only_value<double>(*this);
  const auto integer = only_value<Index>(*this);
  return dtype() == DType::Bool ? Scalar(integer != 0) : Scalar(integer);
}

bool Tensor::is_parameter() const { return state().is_parameter; }
bool Tensor::requires_grad() const { return state().current_node() != nullptr; }
bool Tensor::is_leaf() const { return !requires_grad() || state().node->op == nullptr; }

const Tensor& Tensor::set_requires_grad(bool wanted) const {
  if (wanted == requires_grad()) return *this;
  if (!is_leaf()) {
    fail(ErrorKind::State,
         "requires_grad: only a leaf's can be changed, but this tensor comes from '", history(),
         "'; use detach()");
  }
  if (wanted && !is_floating(dtype())) {
    fail(ErrorKind::DType, "requires_grad: only tensors of floats have gradients, but this is ",
         dtype());
  }
  TensorImpl& self = state();
  self.base = nullptr;
  self.made_without_grad = false;
  std::shared_ptr<Node> leaf = std::exchange(self.dormant_node, self.node);
  self.replace_node(nullptr);
  if (!wanted) return *this;
  if (leaf == nullptr || leaf->shape != shape()) {
    std::shared_ptr<Hooks> hooks = leaf != nullptr ? std::move(leaf->hooks) : nullptr;
    leaf = std::make_shared<Node>(shape(), physical_order(self.data), dtype(), device());
    leaf->hooks = std::move(hooks);
  }
  leaf->dtype = dtype();
  leaf->device = device();
  leaf->receiver = impl_;
  self.node = std::move(leaf);
  return *this;
}

std::string Tensor::history() const {
  if (is_leaf()) return {};
  const Op& op = *state().node->op;
  return text(op.name(), '(', op.attributes(), ')');
}

const Tensor& Tensor::grad() const { return state().grad; }

void Tensor::set_grad(const Tensor& gradient) const {
  if (gradient.defined() && (gradient.shape() != shape() || gradient.dtype() != dtype())) {
    fail(gradient.shape() != shape() ? ErrorKind::Shape : ErrorKind::DType, "grad: must be ",
         dtype(), " of shape ", shape(), ", but got ", gradient.dtype(), " of shape ",
         gradient.shape());
  }
  if (gradient.defined() && gradient.device() != device())
    fail(ErrorKind::State, "grad: must be on ", device().name(), ", but is on ",
         gradient.device().name());
  if (gradient.is(*this)) fail(ErrorKind::State, "grad: a tensor cannot be its own gradient");
  state().grad = gradient;
}

void Tensor::retain_grad() const {
  if (!requires_grad()) fail(ErrorKind::State, "retain_grad: the tensor does not require grad");
  state().node->receiver = impl_;
}

void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph,
                      bool create_graph) const {
  autograd::backward({*this}, {gradient}, retain_graph, create_graph);
}

RemovableHandle Tensor::register_hook(Hook hook) const {
  if (!requires_grad()) {
    fail(ErrorKind::State, "register_hook: the tensor (shape ", shape(), ") does not require grad");
  }
  static std::atomic<std::uint64_t> registered = 0;
  const std::uint64_t number = registered++;
  std::shared_ptr<Hooks>& hooks = state().node->hooks;
  if (hooks == nullptr) hooks = std::make_shared<Hooks>();
  hooks->emplace(number, std::move(hook));
  return RemovableHandle([owner = std::weak_ptr(hooks), number] {
    if (const std::shared_ptr<Hooks> alive = owner.lock()) alive->extract(number);
  });
}

void Tensor::detach_() const {
  TensorImpl& self = state();
  self.replace_node(nullptr);
  self.base = nullptr;
  self.made_without_grad = false;
}

void Tensor::set_data(const Tensor& data) const {
  const bool is_alike = data.dtype() == dtype() && data.shape() == shape();
  if (requires_grad() && (!is_floating(data.dtype()) || (!is_leaf() && !is_alike))) {
    fail(ErrorKind::DType, "data: a tensor of shape ", shape(),
         " that requires grad cannot become ", data.dtype(), " of shape ", data.shape());
  }
  TensorImpl& self = state();
  const bool resized = data.shape() != shape();
  if (data.device() != device()) {
    if (self.grad.defined()) self.grad = Tensor(moved(self.grad.array(), data.device()));
    if (requires_grad() && is_leaf()) self.node->device = data.device();
  }
  if (data.dtype() != dtype()) {
    if (self.grad.defined()) self.grad = Tensor(converted(self.grad.array(), data.dtype()));
    if (requires_grad()) self.node->dtype = data.dtype();
  }
  // As in PyTorch, the two do not come to share a count of writes.
  const Array& next = data.array();
  self.data = next.storage() == self.data.storage()
                  ? self.data.window(next.shape(), next.strides(), next.offset())
                  : next.with_own_version();
  self.base = nullptr;
  self.made_without_grad = false;
  if (resized) self.grad = {};
  if (resized && requires_grad()) set_requires_grad(false).set_requires_grad(true);
}

}  // namespace rushlight
