#include "graph/captured_pass.h"

#include "graph/formula_pool.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// But for their numbers, which may come from a size that was a plain number.
bool have_same_form(const SizeFormula& a, const SizeFormula& b) {
  if (a.kind() == SizeFormula::Kind::Variable) return a == b;
  return a.kind() == b.kind() && std::ranges::equal(a.operands(), b.operands(), have_same_form);
}

std::vector<const Graph::Node*> all_but_views(const Graph& graph) {
  std::vector<const Graph::Node*> nodes;
  for (const Graph::Node& node : graph.nodes) {
    if (node.op != "reshape" && node.op != "expand" && node.op != "permute") nodes.push_back(&node);
  }
  return nodes;
}

}  // namespace

bool have_same_steps(const Graph& a, const Graph& b) {
  return a.outputs == b.outputs &&
         std::ranges::equal(a.nodes, b.nodes, [](const Graph::Node& x, const Graph::Node& y) {
           return x.op == y.op && x.inputs == y.inputs &&
                  x.attributes.entries().size() == y.attributes.entries().size();
         });
}

bool take_same_path(const CapturedPass& a, const CapturedPass& b) {
  const auto is_same_case = [](const Graph::Node& x, const Graph::Node& y) {
    return !is_slice(x) ||
           is_same_field(*x.attributes.find(kSliceCase), y.attributes.find(kSliceCase));
  };
  const auto is_same_use = [](const CapturedPass::Note& x, const CapturedPass::Note& y) {
    return x.use == y.use && have_same_form(x.formula, y.formula);
  };
  return have_same_steps(a.graph, b.graph) && a.reads == b.reads &&
         std::ranges::equal(a.graph.nodes, b.graph.nodes, is_same_case) &&
         std::ranges::equal(a.notes, b.notes, is_same_use);
}

bool do_same_work(const Graph& a, const Graph& b) {
  return std::ranges::equal(
      all_but_views(a), all_but_views(b), [](const Graph::Node* x, const Graph::Node* y) {
        const Field* value = x->attributes.find("value");
        const bool is_fixed = value != nullptr && x->formulas_of("value") == nullptr;
        return x->op == y->op && (!is_fixed || is_same_field(*value, y->attributes.find("value")));
      });
}

bool is_same_field(const Field& a, const Field* b) {
  if (b == nullptr || a.index() != b->index()) return false;
  return std::visit(
      [&]<class T>(const T& own) {
        if constexpr (std::is_same_v<T, Tensor>) {
          return have_same_bits(own, std::get<T>(*b));
        } else if constexpr (std::is_same_v<T, double>) {
          return is_same_real(own, std::get<T>(*b));
        } else if constexpr (std::is_same_v<T, std::vector<Tensor>> || std::is_same_v<T, Foreign>) {
          return false;
        } else {
          return own == std::get<T>(*b);
        }
      },
      a);
}

}  // namespace rushlight
