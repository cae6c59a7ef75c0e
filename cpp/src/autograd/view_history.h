// A write to a view changes its base, and a write to a base changes its views. These nodes carry
// the gradient across, by where the view lies in the base's memory.
#pragma once

#include "autograd/node.h"

namespace rushlight {

/// `view` as a function of the base's present value.
std::shared_ptr<Node> node_of_view(const TensorImpl& base, const Array& view);

/// The base after `view` has been overwritten with the value of `written`.
std::shared_ptr<Node> node_after_write(const TensorImpl& base, const Array& view,
                                       std::shared_ptr<Node> written);

}  // namespace rushlight
