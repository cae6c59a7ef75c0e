#include "io/batch_lines.h"

#include "graph/size_rules.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

using Kind = SizeFormula::Kind;

struct Line {
  SizeFormula base, growth;  ///< two numbers
};

/// Only of the forms whose values have the same bits when they are computed as a line.
std::optional<Line> line_of(const SizeFormula& formula) {
  if (formula.is_number()) return Line{formula, 0};
  if (formula.kind() == Kind::Variable) return Line{0, 1};
  const SizeFormula &a = formula.operands().front(), &b = formula.operands().back();
  if (formula.kind() == Kind::Multiply) {
    if (a.is_number() && b.kind() == Kind::Variable) return Line{0, a};
    if (b.is_number() && a.kind() == Kind::Variable) return Line{0, b};
  }
  if ((formula.kind() != Kind::Add && formula.kind() != Kind::Subtract) || !b.is_number())
    return std::nullopt;
  const std::optional<Line> line = line_of(a);
  if (!line || line->base != 0) return std::nullopt;
  return Line{formula.kind() == Kind::Add ? b : 0 - b, line->growth};
}

bool are_lines(const Graph::Node& node) {
  return std::ranges::all_of(node.formulas, [](const auto& entry) {
    return std::ranges::all_of(entry.second,
                               [](const SizeFormula& one) { return line_of(one).has_value(); });
  });
}

/// The node's attributes that follow the batch, with one of their lines' two numbers.
Record part_of_lines(const Graph::Node& node, SizeFormula Line::* part) {
  Graph::Node numbers{node.op, {}, {}, node.formulas};
  for (auto& [name, formulas] : numbers.formulas) {
    numbers.attributes.set(name, *node.attributes.find(name));
    for (SizeFormula& formula : formulas) {
      if (const std::optional<Line> line = line_of(formula)) formula = (*line).*part;
    }
  }
  return numbers.attributes_at({});
}

SizeFormula formula_of(const Line& line, const SizeFormula& batch) {
  if (line.growth == 0) return line.base;
  const SizeFormula grown = line.growth == 1 ? batch : line.growth * batch;
  return line.base == 0 ? grown : grown + line.base;
}

}  // namespace

bool has_only_batch_lines(const Graph& graph) {
  if (graph.dims.empty()) return std::ranges::all_of(graph.nodes, are_lines);
  for (Index input = 0; input < graph.input_count(); ++input) {
    const Index batches = std::ranges::count(graph.dims_of(input), 0);
    if (batches > 1 || (batches == 0 && input == 0)) return false;
  }
  const Index batch = graph.examples[0][0];
  return graph.dims.size() == 1 && graph.dims[0].name == "batch" && graph.requirements().empty() &&
         graph.examples == std::vector{Sizes{batch}, Sizes{batch + 1}} &&
         std::ranges::all_of(graph.nodes, are_lines);
}

BatchLines batch_lines_of(const Graph::Node& node) {
  BatchLines lines{node.attributes, part_of_lines(node, &Line::growth)};
  const Record bases = part_of_lines(node, &Line::base);
  for (const auto& [name, base] : bases.entries()) lines.attributes.set(name, base);
  return lines;
}

void set_batch_lines(Graph& graph, const std::vector<Record>& per_sample, Index batch) {
  if (batch < 1 || batch == INT64_MAX) fail(ErrorKind::Format, "the graph's batch size is ", batch);
  const bool is_dynamic = !per_sample.empty() && !per_sample[0].entries().empty();
  if (is_dynamic) {
    graph.dims = {{"batch"}};
    graph.examples = {Sizes{batch}, Sizes{batch + 1}};
  }
  for (std::size_t number = 0; number < graph.nodes.size(); ++number) {
    Graph::Node& node = graph.nodes[number];
    const Graph::Node growths{node.op, {}, per_sample[number]};
    for (const auto& [name, field] : per_sample[number].entries()) {
      Formulas formulas = formulas_of(node, name);
      const Formulas growth = formulas_of(growths, name);
      if (growth.size() != formulas.size())
        fail(ErrorKind::Format, "the growth of '", name, "' does not match the attribute");
      for (std::size_t i = 0; i < formulas.size(); ++i)
        formulas[i] = formula_of({formulas[i], growth[i]},
                                 is_dynamic ? SizeFormula::variable(0) : SizeFormula(batch));
      node.formulas.emplace_back(name, std::move(formulas));
    }
  }
}

}  // namespace rushlight
