// How trace() learns what a forward pass does with sizes. This is for the bindings of a language in
// which a size can carry its formula, and for ops that branch on a size.
#pragma once

#include <optional>

#include "rushlight/size_formula.h"

namespace rushlight {

enum class SizeUse : std::uint8_t {
  Argument,   ///< it went to one of the library's functions
  Condition,  ///< it is a comparison that held, and decided the pass's next step
  Squeezed,   ///< the same, for a bare squeeze()
  Plain,      ///< it became a plain number, so nobody knows what was done with it
};

class SizeWatch {
 public:
  SizeWatch() = default;
  SizeWatch(const SizeWatch&) = delete;
  SizeWatch& operator=(const SizeWatch&) = delete;
  virtual ~SizeWatch() = default;

  /// Null unless this thread is in a pass that is being traced for dynamic dimensions.
  static SizeWatch* current();

  /// The variable that stands for that size in this run, unless it is known to be fixed.
  virtual std::optional<Index> variable_for(const Tensor& tensor, int axis) = 0;
  /// Grows with every op that the pass applies.
  virtual Index op_count() const = 0;
  virtual void note(SizeUse use, const SizeFormula& formula) = 0;
  /// The next op is the slice between these bounds, which Python's rules count and clamp.
  virtual void note_slice(std::optional<Index> start, std::optional<Index> stop) = 0;
};

}  // namespace rushlight
