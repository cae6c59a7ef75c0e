// How an op joins autograd. docs/architecture.md walks through adding one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "rushlight/record.h"

namespace rushlight {

class BackwardPass;
class ForwardCall;
class BackwardCall;
class TensorBackwardCall;
struct Node;

/// What sets an op apart, for the code that applies or records it.
struct OpTraits {
  bool crosses_devices = false;  ///< its inputs may lie on different devices
  bool is_random = false;
  bool updates_statistics = false;  ///< it writes running statistics among its inputs
  bool copies = false;  ///< its result is its last input, but for dtype, device and broadcasting
  /// It gets its inputs with the strides that users see, and its result keeps its own, as views do.
  bool handles_strides = false;
  bool aliases_if_it_can = false;   ///< the strides decide whether its result is a copy
  std::string_view stored_as = {};  ///< the op that stands for it in a graph, if that is another
};

/// A value that describes a computation: a name and attributes. It holds no tensors.
class Op {
 public:
  Op() = default;
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  virtual ~Op() = default;

  virtual std::string_view name() const = 0;
  virtual Record attributes() const { return {}; }
  virtual OpTraits traits() const { return {}; }
  /// Checks the inputs and computes the result. A result that shares input 0's memory is a view.
  virtual Array forward(ForwardCall& call) const = 0;
  /// The strides that users see, in whatever order forward() wrote the result. Row-major by
  /// default, and whenever all inputs and the result are.
  virtual Dims result_strides(Inputs inputs, const Dims& shape) const;
  /// Passes a gradient to each input that wants one. Never called if the result is not floating.
  /// By default it runs backward_on_tensors(), which then records nothing.
  virtual void backward(BackwardCall& call) const;
  /// The same gradients, made by ops so that they have a history. `create_graph` needs this form.
  virtual void backward_on_tensors(TensorBackwardCall& call) const;
};

/// Runs an op and records it for autograd. Every op comes through here, or the next two.
Tensor apply_op(std::shared_ptr<const Op> op, Inputs inputs);

/// The same, for an op that writes its result to input 0 when call.in_place() says so.
Tensor apply_op_in_place(std::shared_ptr<const Op> op, Inputs inputs);

/// The same, for an op with several results: what forward() returns, then what it gave to
/// add_result(). None of them may be a view.
std::vector<Tensor> apply_op_for_all(std::shared_ptr<const Op> op, Inputs inputs);

/// Builds an op of class Kind from `attributes` and applies it.
template <class Kind, class... Attributes>
Tensor apply_op(std::initializer_list<Tensor> inputs, Attributes&&... attributes) {
  return apply_op(std::make_shared<Kind>(std::forward<Attributes>(attributes)...), inputs);
}

/// An array kept for the backward pass, with the count of writes that its memory had seen.
struct Kept {
  Array array;
  std::uint64_t version = 0;
};

class ForwardCall {
 public:
  /// With the strides in which its values lie. An absent input is an undefined array.
  const Array& input(Index index) const { return inputs_[index]; }
  const std::vector<Array>& inputs() const { return inputs_; }
  bool in_place() const { return in_place_; }
  /// Whether backward() may be asked for a gradient: for any input, or for this one.
  bool recording() const { return !sources_.empty(); }
  bool wants(Index index) const { return recording() && sources_[index] != nullptr; }

  /// Keeps arrays, which may be undefined, as kept(0), kept(1), ... of the backward call.
  void keep(std::initializer_list<Array> arrays);
  /// Keeps the result, after all that keep() was given.
  void keep_result() { keeps_result_ = true; }
  /// Adds a result after the one that forward() returns. keep() can keep it.
  void add_result(Array result) { further_results_.push_back(std::move(result)); }

 private:
  friend class Application;
  ForwardCall() = default;

  std::vector<Array> inputs_;
  std::vector<std::shared_ptr<Node>> sources_;
  std::vector<Kept> kept_;
  std::vector<Array> further_results_;
  bool in_place_ = false;
  bool keeps_result_ = false;
};

/// A gradient has the dtype of its value. One that is given in another is converted.
class BackwardCall {
 public:
  /// The gradient of the result, in any layout.
  const Array& gradient() const { return gradient_; }
  /// The same, dense in `order`.
  const Array& gradient(const Dims& order);
  /// For an op with several results. Undefined for one that received none, even for the first.
  Array gradient_of(Index result) const;
  /// Fails if the array was overwritten since the forward pass.
  const Array& kept(Index index) const;

  Index input_count() const;
  bool wants(Index input) const;
  /// Only for inputs that want a gradient.
  const Dims& input_shape(Index input) const;
  const Dims& input_order(Index input) const;

  /// Hands over an input's gradient, which may share memory with anything.
  void give(Index input, Array gradient);

  /// Calls kernel(array, write) to produce an input's gradient, dense in `order`. With Write::Add
  /// the array holds other ops' contributions. `spare`, if nothing else can see it, may be the
  /// array.
  template <class Kernel>
  void write(Index input, const Dims& order, const Kernel& kernel, const Array& spare = {}) {
    auto [array, mode] = destination(input, order, spare);
    kernel(std::as_const(array), mode);
    if (mode == Write::Overwrite) give(input, std::move(array));
  }

 private:
  friend class BackwardPass;
  friend class TensorBackwardCall;
  BackwardCall(BackwardPass& pass, const std::shared_ptr<Node>& node, std::vector<Kept> kept,
               Array gradient)
      : pass_(pass), node_(node), kept_(std::move(kept)), gradient_(std::move(gradient)) {}
  std::pair<Array, Write> destination(Index input, const Dims& order, const Array& spare);
  void give(Index input, Array gradient, std::shared_ptr<Node> history);

  BackwardPass& pass_;
  const std::shared_ptr<Node>& node_;
  std::vector<Kept> kept_;
  Array gradient_;
  std::vector<Tensor> gradients_;  ///< of several results
};

/// A backward call whose values are tensors. A node keeps only arrays, so the op says which of them
/// stand for its inputs and its result. Any other is a constant.
class TensorBackwardCall {
 public:
  const Tensor& gradient() const { return gradient_; }
  Tensor gradient_of(Index result) const;
  const Array& kept(Index index) const { return call_.kept(index); }
  /// `values`, which may be undefined, with the history of that input or of the result.
  Tensor as_input(Index input, const Array& values) const;
  Tensor as_result(const Array& values, Index result = 0) const;
  /// Whether histories are recorded.
  bool creates_graph() const;

  Index input_count() const { return call_.input_count(); }
  bool wants(Index input) const { return call_.wants(input); }
  const Dims& input_shape(Index input) const { return call_.input_shape(input); }

  void give(Index input, const Tensor& gradient);

  /// The result as a function of input 0, made by ops. It may read call.kept().
  using LinearMap = std::function<Tensor(const Tensor& x, const TensorBackwardCall& call)>;
  /// For an op that is linear in input 0, and has a backward() of its own. Gives that input what
  /// backward() computes, as an op whose gradient is `map`: by default, the op itself.
  void give_transpose(LinearMap map = {});

 private:
  friend class BackwardPass;
  friend class Op;
  TensorBackwardCall(BackwardCall& call, Tensor gradient)
      : call_(call), gradient_(std::move(gradient)) {}

  BackwardCall& call_;
  Tensor gradient_;
};

}  // namespace rushlight
