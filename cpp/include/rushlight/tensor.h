#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rushlight/array.h"
#include "rushlight/hooks.h"
#include "rushlight/scalar.h"

namespace rushlight {

struct TensorImpl;

/// An array and its history. Copies of a Tensor are the same tensor; clone() makes another.
class Tensor {
 public:
  /// An undefined tensor, which stands for an absent one.
  Tensor() = default;
  explicit Tensor(Array data);
  explicit Tensor(std::shared_ptr<TensorImpl> impl) : impl_(std::move(impl)) {}
  /// A tensor for modules to find and optimizers to train. It shares the memory of `data`.
  static Tensor parameter(const Tensor& data, bool requires_grad = true);

  bool defined() const { return impl_ != nullptr; }
  bool is(const Tensor& other) const { return impl_ == other.impl_; }
  const std::shared_ptr<TensorImpl>& impl() const { return impl_; }

  const Array& array() const;
  const Dims& shape() const { return array().shape(); }
  int rank() const { return array().rank(); }
  /// A negative `dim` counts from the end.
  Index size(Index dim) const;
  Index numel() const { return array().numel(); }
  DType dtype() const { return array().dtype(); }
  Device device() const { return array().device(); }

  /// The address of element (0, ..., 0); the others follow array().strides(). Only on the CPU.
  void* host_data() const;
  bool is_writable() const;
  /// The value of a tensor with one element.
  Scalar item() const;
  /// The elements in row-major order, converted to T: float, double, Index or std::uint8_t.
  template <class T>
  std::vector<T> to_vector() const;

  bool is_parameter() const;
  bool requires_grad() const;
  const Tensor& set_requires_grad(bool wanted) const;
  /// Whether no recorded op made this tensor.
  bool is_leaf() const;
  /// The op that made this tensor, with its attributes. Empty for a leaf.
  std::string history() const;

  /// Undefined until a backward pass reaches this tensor.
  const Tensor& grad() const;
  void set_grad(const Tensor& gradient) const;
  /// Has backward passes fill in grad() although this tensor is not a leaf.
  void retain_grad() const;
  /// Adds to the grad() of every leaf behind this tensor. One element needs no `gradient`.
  /// With `create_graph` the gradients have a history, and the graph is retained by default.
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = {},
                bool create_graph = false) const;

  /// Returns another gradient, or an undefined tensor to leave it as it is.
  using Hook = std::function<Tensor(const Tensor& gradient)>;
  /// Has backward passes call `hook` with the whole gradient of this tensor's present value, before
  /// anything else uses it. Hooks run in the order of their registration.
  RemovableHandle register_hook(Hook hook) const;

  /// The same memory, without history.
  Tensor detach() const { return Tensor(array()); }
  /// The same, and autograd does not notice writes through it.
  Tensor data() const { return Tensor(array().with_own_version()); }
  /// Drops this tensor's history.
  void detach_() const;
  /// Points this tensor at other memory and keeps its identity. Its gradient follows to that
  /// device.
  void set_data(const Tensor& data) const;

 private:
  TensorImpl& state() const;
  /// Every read by the host comes through here.
  const Array& read() const;

  std::shared_ptr<TensorImpl> impl_;
};

using Inputs = std::span<const Tensor>;

template <class T>
using Named = std::vector<std::pair<std::string, T>>;

}  // namespace rushlight
