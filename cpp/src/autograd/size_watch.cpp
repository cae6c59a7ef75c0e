#include "autograd/watcher.h"

namespace rushlight {

SizeWatch* SizeWatch::current() {
  Watcher* watcher = Watcher::current();
  return watcher != nullptr ? watcher->size_watch() : nullptr;
}

void note_plain_size(const Tensor& tensor, std::optional<Index> dim) {
  SizeWatch* watch = SizeWatch::current();
  if (watch == nullptr) return;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (dim && axis != *dim && axis != *dim + tensor.rank()) continue;
    if (const auto variable = watch->variable_for(tensor, axis))
      watch->note(SizeUse::Plain, SizeFormula::variable(*variable));
  }
}

}  // namespace rushlight
