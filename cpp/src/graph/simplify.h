#pragma once

#include "rushlight/size_formula.h"

namespace rushlight {

/// The same value in a normal form, so that most equal formulas are the same expression: integer
/// arithmetic becomes a sum of products, and a comparison has only positive terms on either side.
/// One that holds for all sizes becomes the number 1.
SizeFormula simplified(const SizeFormula& formula);

}  // namespace rushlight
