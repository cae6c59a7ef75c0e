#include "graph/size_fit.h"

#include "graph/evaluate.h"
#include "graph/simplify.h"
#include "graph/size_rules.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

using Runs = std::span<const CapturedPass* const>;

/// Whether a slice's bounds decide that attribute.
bool follows_from_bounds(const Graph::Node& node, std::string_view name) {
  return is_slice(node) && (name == "start" || name == "length" || name == kSliceCase);
}

std::vector<Sizes> sizes_of(Runs runs) {
  std::vector<Sizes> sizes;
  for (const CapturedPass* run : runs) sizes.push_back(run->sizes);
  return sizes;
}

/// A number, or a list of integers. Nothing for any other field.
std::vector<Scalar> numbers_in(const Field& field) {
  if (const auto* list = std::get_if<std::vector<Index>>(&field))
    return {list->begin(), list->end()};
  if (const auto* integer = std::get_if<Index>(&field)) return {Scalar(*integer)};
  if (const auto* real = std::get_if<double>(&field)) return {Scalar(*real)};
  return {};
}

}  // namespace

/// Goes through the nodes in order. The sizes of each one's result join the formulas that can
/// explain later ones, and so does the arithmetic that the pass did on them.
class SizeFit::Walk {
 public:
  Walk(SizeFit& fit, Runs runs, const InputDims& dims)
      : fit_(fit), runs_(runs), dims_(dims), pool_(sizes_of(runs)) {
    for (const CapturedPass* run : runs) types_.push_back(run->graph.types({}));
  }

  void run() {
    const CapturedPass& first = *runs_[0];
    std::multimap<Index, std::size_t> notes_after;
    for (std::size_t note = 0; note < first.notes.size(); ++note) {
      Index last = 0;
      for (const Index read : first.notes[note].formula.variables())
        last = std::max(last, first.reads[read].node);
      notes_after.emplace(last, note);
    }
    for (Index number = 0; number < std::ssize(fit_.graph.nodes); ++number) {
      Graph::Node& node = fit_.graph.nodes[number];
      node.op == "input" ? name_dims(node, dims_.of_inputs[number]) : fit_attributes(node, number);
      if (is_slice(node)) resolve_slice(node);
      add_computed_sizes(node, shapes_, pool_);
      fit_shape(node, number);
      add_dims_behind(node);
      for (auto [note, end] = notes_after.equal_range(number); note != end; ++note)
        take_note(note->second);
    }
    fit_.graph.conditions = pool_.conditions();
    fit_.graph.examples = pool_.telling_runs();
  }

 private:
  void name_dims(Graph::Node& input, const Dims& dim_of_axis) {
    Formulas shape = formulas_of(input, "shape");
    for (int axis = 0; axis < dim_of_axis.size(); ++axis) {
      if (dim_of_axis[axis] >= 0) shape[axis] = SizeFormula::variable(dim_of_axis[axis]);
    }
    set_formulas(input, "shape", shape);
  }

  void fit_attributes(Graph::Node& node, Index number) {
    for (const auto& entry : runs_[0]->graph.nodes[number].attributes.entries()) {
      std::vector<const Field*> fields;
      for (const CapturedPass* run : runs_)
        fields.push_back(run->graph.nodes[number].attributes.find(entry.first));
      const auto other = std::ranges::find_if_not(
          fields, [&](const Field* field) { return is_same_field(entry.second, field); });
      if (other == fields.end() || follows_from_bounds(node, entry.first)) continue;
      const std::optional<Formulas> formulas = explained_field(fields);
      if (!formulas) reject(node, entry.first, *runs_[other - fields.begin()]);
      set_formulas(node, entry.first, *formulas);
    }
  }

  std::optional<Formulas> explained_field(const std::vector<const Field*>& fields) const {
    std::vector<std::vector<Scalar>> rows;
    for (const Field* field : fields) {
      if (field == nullptr || field->index() != fields[0]->index()) return std::nullopt;
      rows.push_back(numbers_in(*field));
    }
    return rows[0].empty() ? std::nullopt : explained_rows(rows);
  }

  /// A formula for each column, given a row of numbers for each run.
  std::optional<Formulas> explained_rows(const std::vector<std::vector<Scalar>>& rows) const {
    Formulas formulas;
    if (!std::ranges::all_of(rows, [&](const auto& row) { return row.size() == rows[0].size(); }))
      return std::nullopt;
    for (const Scalar first : rows[0]) {
      FormulaPool::Values values;
      for (const auto& row : rows) values.push_back(row[formulas.size()].real());
      const bool is_fixed =
          !first.is_real() && std::ranges::count(values, first.real()) == std::ssize(values);
      const auto formula =
          is_fixed ? SizeFormula(first.integer()) : pool_.explain(values, first.is_real());
      if (!formula) return std::nullopt;
      formulas.push_back(*formula);
    }
    return formulas;
  }

  void resolve_slice(Graph::Node& node) {
    if (node.formulas_of("step") != nullptr) reject(node, "step", *runs_[1]);
    const auto bound = [&](std::string_view name) {
      return node.attributes.find(name) != nullptr ? std::optional(formulas_of(node, name)[0])
                                                   : std::nullopt;
    };
    const auto [start, length] =
        span_of_slice(shapes_[node.inputs[0]][node.attributes.integer("dim")], bound(kSliceStart),
                      bound(kSliceStop), node.attributes.integer("step"),
                      std::bind_front(&FormulaPool::is_at_most, &pool_));
    for (const auto& [name, formula] : {std::pair{"start", start}, {"length", length}}) {
      node.attributes.set(name, formula.at(runs_[0]->sizes).integer());
      set_formulas(node, name, {pool_.add(formula)});
    }
  }

  void fit_shape(const Graph::Node& node, Index number) {
    std::vector<std::vector<Scalar>> rows;
    rows.reserve(types_.size());
    for (const std::vector<TensorType>& types : types_)
      rows.emplace_back(types[number].shape.begin(), types[number].shape.end());
    std::optional<Formulas> shape = explained_rows(rows);
    if (!shape) reject(node, "result's shape", *runs_[1]);
    for (SizeFormula& size : *shape) size = pool_.add(size);
    pool_.add_shape(shapes_.emplace_back(*std::move(shape)));
  }

  void add_dims_behind(const Graph::Node& node) {
    std::set<Index> dims;
    for (const Index input : node.inputs) {
      if (input >= 0) dims.insert(dims_behind_[input].begin(), dims_behind_[input].end());
    }
    for (const auto& [name, formulas] : node.formulas) {
      for (const SizeFormula& formula : formulas) insert_dims(formula, dims);
    }
    dims_behind_.push_back(std::move(dims));
  }

  void take_note(std::size_t place) {
    const CapturedPass::Note& note = runs_[0]->notes[place];
    const SizeFormula formula = simplified(
        note.formula.substituted([&](Index read) { return size_read(runs_[0]->reads[read]); }));
    const bool is_steady = std::ranges::all_of(
        runs_, [&](const CapturedPass* run) { return run->notes[place].formula == note.formula; });
    fit_.is_steady_[place] = is_steady;
    const SizeFormula batch_is_not_one(SizeFormula::Kind::NotEqual, {SizeFormula::variable(0), 1});
    if (note.use == SizeUse::Plain || !is_steady) {
      insert_dims(formula, fit_.plain_dims);
    } else if (note.use == SizeUse::Argument) {
      pool_.add(formula);
    } else if (note.use == SizeUse::Condition || !dims_.is_batch || formula != batch_is_not_one) {
      pool_.require(formula);
    }
  }

  SizeFormula size_read(const CapturedPass::Read& read) const {
    if (read.axis != CapturedPass::Read::kValues) return shapes_[read.node][read.axis];
    SizeFormula all = 0;
    for (const Index dim : dims_behind_[read.node]) all = all + SizeFormula::variable(dim);
    return all;
  }

  static void insert_dims(const SizeFormula& formula, std::set<Index>& dims) {
    std::ranges::copy(formula.variables(), std::inserter(dims, dims.end()));
  }

  static void set_formulas(Graph::Node& node, const std::string& name, const Formulas& formulas) {
    if (!std::ranges::all_of(formulas, &SizeFormula::is_number))
      node.formulas.emplace_back(name, formulas);
  }

  [[noreturn]] void reject(const Graph::Node& node, std::string_view what,
                           const CapturedPass& other) const {
    const std::string where = dims_.describe(other.sizes);
    if (node.op == "constant") {
      fail(ErrorKind::Unsupported, "at ", where, " the forward pass uses another tensor than at ",
           dims_.describe(runs_[0]->sizes), " (shape ", node.attributes.tensor("value").shape(),
           "), which none of its ops made: it may come from NumPy or a list");
    }
    fail(ErrorKind::Unsupported, "no formula of the sizes gives the ", what, " of '", node.op,
         "' both at ", dims_.describe(runs_[0]->sizes), " and at ", where);
  }

  SizeFit& fit_;
  Runs runs_;
  const InputDims& dims_;
  FormulaPool pool_;
  std::vector<std::vector<TensorType>> types_;  ///< for each run
  // For each node so far.
  std::vector<Formulas> shapes_;
  std::vector<std::set<Index>> dims_behind_;
};

SizeFit::SizeFit(Runs runs, const InputDims& dims)
    : graph(runs[0]->graph), first_(runs[0]), is_steady_(first_->notes.size()) {
  for (const std::string& name : dims.names) graph.dims.push_back({name});
  Walk(*this, runs, dims).run();
}

bool SizeFit::stands_for(const CapturedPass& run) const {
  if (!have_same_steps(graph, run.graph) || run.reads != first_->reads ||
      run.notes.size() != is_steady_.size())
    return false;
  for (std::size_t place = 0; place < is_steady_.size(); ++place) {
    const CapturedPass::Note &own = first_->notes[place], &other = run.notes[place];
    if (own.use != other.use || own.formula.kind() != other.formula.kind() ||
        (is_steady_[place] && own.formula != other.formula))
      return false;
  }
  return std::ranges::equal(
      graph.nodes, run.graph.nodes, [&](const Graph::Node& own, const Graph::Node& other) {
        const Record attributes = own.attributes_at(run.sizes);
        return std::ranges::all_of(attributes.entries(), [&](const Record::Entry& entry) {
          return follows_from_bounds(own, entry.first) ||
                 is_same_field(entry.second, other.attributes.find(entry.first));
        });
      });
}

Graph SizeFit::finished() && {
  prune(graph);
  for (Graph::Node& node : graph.nodes) {
    for (const std::string_view name : {kSliceStart, kSliceStop, kSliceCase}) {
      node.attributes.erase(name);
      std::erase_if(node.formulas, [&](const auto& entry) { return entry.first == name; });
    }
  }
  return std::move(graph);
}

}  // namespace rushlight
