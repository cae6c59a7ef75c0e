#include "graph/lifetimes.h"

#include "array/storage.h"

namespace rushlight {
namespace {

/// Its value is some of its operand's elements, each once.
bool is_view(const Graph::Node& node) {
  return node.op == "narrow" || node.op == "select" || node.op == "permute" || node.op == "reshape";
}

/// The dimension, start, length and step of a "narrow", a "select" or an "overwrite".
Dims part_of(const Graph::Node& node, const Sizes& sizes) {
  const Record at = node.attributes_at(sizes);
  if (node.op == "select") return {at.integer("dim"), at.integer("index"), 1, 1};
  return {at.integer("dim"), at.integer("start"), at.integer("length"), at.integer("step")};
}

}  // namespace

Lifetimes::Lifetimes(const Graph& graph, bool count_unused_nodes)
    : graph_(graph), last_(graph.nodes.size(), -1), last_but_one_(last_) {
  for (const Index output : graph.outputs) last_[output] = std::ssize(graph.nodes);
  for (Index number = std::ssize(graph.nodes) - 1; number >= 0; --number) {
    if (last_[number] < 0 && !count_unused_nodes) continue;
    for (const Index input : graph.nodes[number].inputs) {
      if (input < 0) continue;
      Index& use = last_[input] < 0 ? last_[input] : last_but_one_[input];
      use = std::max(use, number);
    }
  }
}

// A write through a view is stored as the view's new value, and an "overwrite" for each step back
// to the whole. So the wholes are still needed, but not in the part that is written.
bool Lifetimes::owns_first(Index number, const Sizes& sizes,
                           const std::vector<std::vector<Tensor>>& values) const {
  const std::vector<Index>& operands = graph_.nodes[number].inputs;
  if (operands.empty() || operands[0] < 0) return false;
  Index value = operands[0];
  if (last_[value] != number || last_but_one_[value] == number) return false;
  const Array& array = values[value][0].array();
  const std::shared_ptr<Storage>& storage = array.storage();
  Index holders = 1;
  for (; holders < storage.use_count() && is_view(graph_.nodes[value]);
       value = graph_.nodes[value].inputs[0]) {
    const std::vector<Tensor>& whole = values[graph_.nodes[value].inputs[0]];
    if (whole.empty()) continue;
    if (whole[0].array().storage() != storage ||
        !awaits_replacement(graph_.nodes[value], number, sizes))
      return false;
    ++holders;
  }
  return holders == storage.use_count() && !storage->is_borrowed() && !storage->has_twin() &&
         !array.is_broadcast();
}

bool Lifetimes::awaits_replacement(const Graph::Node& view, Index now, const Sizes& sizes) const {
  const Index whole = view.inputs[0];
  if (last_but_one_[whole] >= now || last_[whole] == std::ssize(graph_.nodes)) return false;
  const Graph::Node& user = graph_.nodes[last_[whole]];
  return (view.op == "narrow" || view.op == "select") && user.op == "overwrite" &&
         user.inputs[0] == whole && part_of(user, sizes) == part_of(view, sizes);
}

}  // namespace rushlight
