#include "graph/batch_fit.h"

#include <cmath>

#include "graph/tracer.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// attribute = base + growth * batch
template <class T>
struct Line {
  T base, growth;
};

class Fit {
 public:
  explicit Fit(const std::array<Graph, 3>& recordings)
      : batches_{recordings[0].batch, recordings[1].batch, recordings[2].batch} {}

  /// Sets the node's attribute of that name from its three recorded values. False if none fits.
  bool attribute(Graph::Node& node, const std::string& name,
                 const std::array<const Field*, 3>& values) const {
    if (std::ranges::any_of(values, [&](const Field* value) {
          return value == nullptr || value->index() != values[0]->index();
        }))
      return false;
    return std::visit(
        [&]<class T>(const T& first) {
          const std::array<T, 3> recorded{first, std::get<T>(*values[1]), std::get<T>(*values[2])};
          if (same(first, recorded[1]) && same(first, recorded[2])) return true;
          const std::optional<Line<T>> fitted = line(recorded);
          if (fitted) node.attributes.set(name, fitted->base);
          if (fitted) node.per_sample.set(name, fitted->growth);
          return fitted.has_value();
        },
        *values[0]);
  }

 private:
  template <class T>
  static bool same(const T& a, const T& b) {
    if constexpr (std::is_same_v<T, Tensor>) return have_same_bits(a, b);
    if constexpr (std::is_same_v<T, double>) return a == b || (std::isnan(a) && std::isnan(b));
    if constexpr (!std::is_same_v<T, std::vector<Tensor>> && std::equality_comparable<T>)
      return a == b;
    return false;
  }

  template <class T>
  std::optional<Line<T>> line(const std::array<T, 3>& /*values*/) const {
    return std::nullopt;
  }

  std::optional<Line<double>> line(const std::array<double, 3>& values) const {
    const auto [first, second, third] = values;
    if (batches_[1] == batches_[0]) return std::nullopt;
    const double growth = (second - first) / static_cast<double>(batches_[1] - batches_[0]);
    const double base = first - growth * static_cast<double>(batches_[0]);
    const double error = base + growth * static_cast<double>(batches_[2]) - third;
    return std::abs(error) <= 1e-11 * std::abs(third) ? std::optional(Line<double>{base, growth})
                                                      : std::nullopt;
  }

  std::optional<Line<Index>> line(const std::array<Index, 3>& values) const {
    constexpr Index kLargest = Index{1} << 36;  // small enough that the tolerance above is below 1
    if (std::ranges::any_of(values,
                            [](Index value) { return value > kLargest || value < -kLargest; }))
      return std::nullopt;
    const auto real =
        line(std::array{static_cast<double>(values[0]), static_cast<double>(values[1]),
                        static_cast<double>(values[2])});
    if (!real || real->growth != std::floor(real->growth)) return std::nullopt;
    return Line<Index>{static_cast<Index>(real->base), static_cast<Index>(real->growth)};
  }

  std::optional<Line<std::vector<Index>>> line(
      const std::array<std::vector<Index>, 3>& values) const {
    const auto& [first, second, third] = values;
    if (first.size() != second.size() || first.size() != third.size()) return std::nullopt;
    Line<std::vector<Index>> lines;
    for (std::size_t i = 0; i < first.size(); ++i) {
      const auto fitted = line(std::array{first[i], second[i], third[i]});
      if (!fitted) return std::nullopt;
      lines.base.push_back(fitted->base);
      lines.growth.push_back(fitted->growth);
    }
    return lines;
  }

  std::array<Index, 3> batches_;
};

bool have_same_steps(const Graph& a, const Graph& b) {
  return a.outputs == b.outputs &&
         std::ranges::equal(a.nodes, b.nodes, [](const Graph::Node& x, const Graph::Node& y) {
           return x.op == y.op && x.inputs == y.inputs &&
                  x.attributes.entries().size() == y.attributes.entries().size();
         });
}

}  // namespace

Graph fit_batch(const std::array<Graph, 3>& recordings) {
  const auto& [first, second, third] = recordings;
  const bool varied = first.batch != second.batch;
  const char* advice = varied ? ". For one batch size only, turn dynamic_batch off" : "";
  for (const Graph* other : {&second, &third}) {
    if (have_same_steps(first, *other)) continue;
    refuse_to_freeze(varied ? text("the forward pass takes other steps at batch size ",
                                   other->batch, " than at ", first.batch, advice)
                            : "the forward pass takes other steps from call to call");
  }

  const Fit fit(recordings);
  Graph graph = first;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::array records{&first.nodes[i].attributes, &second.nodes[i].attributes,
                             &third.nodes[i].attributes};
    for (const auto& [name, value] : records[0]->entries()) {
      if (fit.attribute(graph.nodes[i], name,
                        {&value, records[1]->find(name), records[2]->find(name)}))
        continue;
      if (graph.nodes[i].op == "constant") {
        refuse_to_freeze(
            text("the forward pass uses a tensor (shape ", records[0]->tensor("value").shape(),
                 ") that changes from call to call, and that none of its ops made: it may "
                 "come from NumPy, a list or another thread"));
      }
      refuse_to_freeze(
          text("the ", name, " of '", graph.nodes[i].op, "' is ",
               varied ? "not a linear function of the batch size" : "not the same in every call",
               ": (", *records[0], ") at ", first.batch, ", (", *records[1], ") at ", second.batch,
               " and (", *records[2], ") at ", third.batch, advice));
    }
  }
  return graph;
}

}  // namespace rushlight
