// The arithmetic that ops do on sizes, as formulas. Most ops need none: each size of their result
// is one of an operand's, or an attribute.
#pragma once

#include "graph/formula_pool.h"
#include "rushlight/graph.h"

namespace rushlight {

/// Says whether a <= b, on the path that the graph takes. Where a == b, either answer must do.
using Decide = std::function<bool(const SizeFormula& a, const SizeFormula& b)>;

struct Span {
  SizeFormula start, length;
};

/// The positions that a slice takes of a dimension of that size, by Python's rules.
Span span_of_slice(const SizeFormula& size, const std::optional<SizeFormula>& start,
                   const std::optional<SizeFormula>& stop, Index step, const Decide& is_at_most);

/// A number or a list of integers among a node's attributes, whether it varies or not.
Formulas formulas_of(const Graph::Node& node, std::string_view attribute);

/// Adds to the pool the sizes that this node computes, and the conditions that it relies on.
/// `shapes` are those of the nodes before it.
void add_computed_sizes(const Graph::Node& node, const std::vector<Formulas>& shapes,
                        FormulaPool& pool);

}  // namespace rushlight
