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

// trace() has to know which sizes a program's forward pass reads. The library's own reads need no
// such note, and pay for none. The tag keeps the two forms of a function apart for the linker.
#ifdef RUSHLIGHT_OWN_CODE
#define RUSHLIGHT_READS_SIZES
#define RUSHLIGHT_NOTE_READ(...)
#else
#define RUSHLIGHT_READS_SIZES [[gnu::abi_tag("noted")]]
#define RUSHLIGHT_NOTE_READ(...) note_plain_size(__VA_ARGS__)
#endif

namespace rushlight {

class Tensor;
struct TensorImpl;

/// Tells a trace() that this thread is in, if any, that the forward pass has that size, or all of
/// the tensor's, as a plain number.
void note_plain_size(const Tensor& tensor, std::optional<Index> dim = {});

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

  RUSHLIGHT_READS_SIZES const Array& array() const {
    RUSHLIGHT_NOTE_READ(*this);
    return own_array();
  }
  RUSHLIGHT_READS_SIZES const Dims& shape() const { return array().shape(); }
  /// A negative `dim` counts from the end.
  RUSHLIGHT_READS_SIZES Index size(Index dim) const {
    RUSHLIGHT_NOTE_READ(*this, dim);
    return own_array().size(resolve_axis("size", dim, rank()));
  }
  RUSHLIGHT_READS_SIZES Index numel() const { return array().numel(); }
  int rank() const { return own_array().rank(); }
  DType dtype() const { return own_array().dtype(); }
  Device device() const { return own_array().device(); }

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
  Tensor detach() const { return Tensor(own_array()); }
  /// The same, and autograd does not notice writes through it.
  Tensor data() const { return Tensor(own_array().with_own_version()); }
  /// Drops this tensor's history.
  void detach_() const;
  /// Points this tensor at other memory and keeps its identity. Its gradient follows to that
  /// device.
  void set_data(const Tensor& data) const;

 private:
  TensorImpl& state() const;
  const Array& own_array() const;
  /// Every read by the host comes through here.
  const Array& read() const;

  std::shared_ptr<TensorImpl> impl_;
};

using Inputs = std::span<const Tensor>;

template <class T>
using Named = std::vector<std::pair<std::string, T>>;

}  // namespace rushlight
