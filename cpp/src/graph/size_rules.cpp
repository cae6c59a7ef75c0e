#include "graph/size_rules.h"

#include <cmath>
#include <numeric>

#include "graph/simplify.h"
#include "ops/catalog.h"

namespace rushlight {
namespace {

using Kind = SizeFormula::Kind;

SizeFormula product_of(const Formulas& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), SizeFormula(1), std::multiplies());
}

SizeFormula divided_up(const SizeFormula& a, const SizeFormula& b) {
  return floor_divided(a + b - 1, b);
}

/// A node whose rule is being applied.
struct Call {
  SizeFormula operator[](std::string_view name) const { return formulas_of(node, name)[0]; }
  /// Of an attribute that holds (height, width), with the axes counted from the last.
  SizeFormula along(std::string_view name, Index back) const {
    const Formulas pair = formulas_of(node, name);
    return back == 1 ? pair.back() : pair.front();
  }
  const Formulas& shape(std::size_t operand = 0) const { return shapes[node.inputs[operand]]; }
  const SizeFormula& size_from_last(Index back, std::size_t operand = 0) const {
    return shape(operand).end()[-back];
  }
  const SizeFormula& size_at_dim(std::size_t operand = 0) const {
    return shape(operand)[node.attributes.integer("dim")];
  }

  const Graph::Node& node;
  const std::vector<Formulas>& shapes;
  FormulaPool& pool;
};

void reshape_rule(const Call& c) {
  Formulas given = formulas_of(c.node, "shape");
  if (std::erase(given, SizeFormula(-1)) > 0)
    c.pool.add(floor_divided(product_of(c.shape()), product_of(given)));
}

void cat_rule(const Call& c) {
  SizeFormula total = 0;
  for (std::size_t part = 0; part < c.node.inputs.size(); ++part)
    total = simplified(total + c.size_at_dim(part));
  c.pool.add(total);
}

void pad_rule(const Call& c) {
  const Formulas before = formulas_of(c.node, "before"), after = formulas_of(c.node, "after");
  const auto* mode = std::get_if<std::string>(c.node.attributes.find("mode"));
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    c.pool.add(before[axis] + c.shape()[axis] + after[axis]);
    for (const SizeFormula& width : {before[axis], after[axis]}) {
      if (mode != nullptr && *mode == "circular" && width != 0)
        c.pool.require(at_most(width, c.shape()[axis]));
    }
  }
}

void arange_rule(const Call& c) {
  const SizeFormula span = c["end"] - c["start"], step = c["step"];
  if (span.is_real() || step.is_real()) {
    c.pool.add({Kind::Ceil, {SizeFormula(Kind::Divide, {span, step})}});
  } else {
    c.pool.add(c.pool.is_at_most(0, step) ? divided_up(span, step)
                                          : divided_up(0 - span, 0 - step));
  }
}

// A position that was counted from the end must not become negative, and count from there again.

void narrow_rule(const Call& c) { c.pool.require(at_most(0, c["start"])); }

void select_rule(const Call& c) {
  const bool is_last = simplified(c.size_at_dim() - c["index"]) == 1;  // that fails by itself
  if (!is_last) c.pool.require(at_most(0, c["index"]));
}

void interpolate_rule(const Call& c) {
  const std::vector<double> factors = c.node.attributes.numbers("scale_factor");
  for (Index back = 1; back <= std::ssize(c.shape()) - 2 && !factors.empty(); ++back) {
    const double factor = back == 1 ? factors.back() : factors.front();
    const SizeFormula& size = c.size_from_last(back);
    c.pool.add(factor == std::floor(factor) ? size * static_cast<Index>(factor)
                                            : SizeFormula(Kind::Floor, {size * factor}));
  }
}

void convolution_rule(const Call& c) {
  if (std::holds_alternative<std::string>(*c.node.attributes.find("padding"))) return;  // "same"
  const bool is_transposed = c.node.attributes.find("output_padding") != nullptr;
  for (Index back = 1; back <= std::ssize(c.shape(1)) - 2; ++back) {
    const SizeFormula& size = c.size_from_last(back);
    const SizeFormula stride = c.along("stride", back);
    const SizeFormula slack =
        2 * c.along("padding", back) - (c.size_from_last(back, 1) - 1) * c.along("dilation", back);
    c.pool.add(is_transposed ? (size - 1) * stride + 1 - slack + c.along("output_padding", back)
                             : divided_up(size + slack, stride));
  }
}

template <Index Axes>
void pooling_rule(const Call& c) {
  const std::string& rounding = c.node.attributes.string("rounding");
  for (Index back = 1; back <= Axes; ++back) {
    const SizeFormula stride = c.along("stride", back), padding = c.along("padding", back);
    // Each bounds the padded positions at which a window may start.
    const SizeFormula inside = c.size_from_last(back) + padding;
    SizeFormula fitting =
        inside + padding - (c.along("kernel", back) - 1) * c.along("dilation", back);
    if (rounding == "ceil") fitting = fitting + stride - 1;
    if (rounding != "clipped") c.pool.require(at_most(1, fitting));
    const bool fits =
        rounding == "floor" || (rounding == "ceil" && c.pool.is_at_most(fitting, inside));
    c.pool.add(divided_up(fits ? fitting : inside, stride));
  }
}

constexpr std::pair<std::string_view, void (*)(const Call&)> kRules[] = {
    {"reshape", reshape_rule},
    {"cat", cat_rule},
    {"pad", pad_rule},
    {"arange", arange_rule},
    {"narrow", narrow_rule},
    {"overwrite", narrow_rule},
    {"select", select_rule},
    {"interpolate", interpolate_rule},
    {"max_pool1d", pooling_rule<1>},
    {"max_pool2d", pooling_rule<2>},
    {"avg_pool2d", pooling_rule<2>}};

}  // namespace

Span span_of_slice(const SizeFormula& size, const std::optional<SizeFormula>& start,
                   const std::optional<SizeFormula>& stop, Index step, const Decide& is_at_most) {
  const bool rises = step > 0;
  const SizeFormula lowest = rises ? 0 : -1, highest = lowest + size;
  const auto resolved = [&](const std::optional<SizeFormula>& bound, const SizeFormula& otherwise) {
    if (!bound) return otherwise;
    if (is_at_most(0, *bound)) return is_at_most(*bound, highest) ? *bound : highest;
    is_at_most(*bound, -1);  // a bound of 0 does not count from the end
    return is_at_most(lowest, *bound + size) ? *bound + size : lowest;
  };
  const SizeFormula first = resolved(start, rises ? lowest : highest);
  const SizeFormula last = resolved(stop, rises ? highest : lowest);
  const SizeFormula distance = rises ? last - first : first - last;
  if (!is_at_most(0, distance)) return {0, 0};
  return {first, divided_up(distance, rises ? SizeFormula(step) : 0 - SizeFormula(step))};
}

Formulas formulas_of(const Graph::Node& node, std::string_view attribute) {
  if (const Formulas* varying = node.formulas_of(attribute)) return *varying;
  if (const auto* list = std::get_if<std::vector<Index>>(node.attributes.find(attribute)))
    return {list->begin(), list->end()};
  const Scalar number = node.attributes.scalar(attribute);
  return {number.is_real() ? SizeFormula(number.real()) : SizeFormula(number.integer())};
}

void add_computed_sizes(const Graph::Node& node, const std::vector<Formulas>& shapes,
                        FormulaPool& pool) {
  if (traits_of(node.op).convolves) convolution_rule({node, shapes, pool});
  for (const auto& [op, rule] : kRules) {
    if (op == node.op) rule({node, shapes, pool});
  }
}

}  // namespace rushlight
