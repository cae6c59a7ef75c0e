#pragma once

#include "array/compute.h"
#include "array/stand_in.h"
#include "autograd/strides.h"
#include "rushlight/op.h"

namespace rushlight {

/// To another device. The backward pass brings each gradient to its node's device by itself.
class Move final : public Op {
 public:
  explicit Move(Device device) : device_(device) {}

  std::string_view name() const override { return "to"; }
  OpTraits traits() const override { return {.copies = true, .handles_strides = true}; }
  Array forward(ForwardCall& call) const override {
    const Array& x = call.input(0);
    return presented(moved(physical(x), device_), preserved_strides(x));
  }
  void backward(BackwardCall& call) const override { call.give(0, call.gradient()); }
  void backward_on_tensors(TensorBackwardCall& call) const override {
    call.give(0, call.gradient());
  }

 private:
  Device device_;
};

}  // namespace rushlight
