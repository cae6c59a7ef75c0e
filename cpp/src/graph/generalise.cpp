// Chooses the sizes at which a pass is tried: a few to find its formulas, and many to check the
// dimensions that it had as plain numbers.
#include "graph/generalise.h"

#include <bit>
#include <cmath>

#include "graph/limits.h"
#include "graph/size_fit.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

using Trial = ForwardPass::Trial;
using SizeSet = std::set<Index>;

/// For one tensor of a trial. It takes addresses, but no memory.
constexpr Index kTrialBytes = Index{1} << 30;

/// Near and far, odd and even, and multiples, which keep whatever divides the first size.
std::vector<Index> probes_around(Index size) {
  std::vector<Index> probes;
  for (const Index probe : {size + 1, size + 2, size - 1, size + 3, size / 2, 2 * size, 3 * size,
                            2 * size + 5, size + 8, size + 32, Index{1024}, Index{1031}}) {
    if (probe >= 2 && probe != size && std::ranges::count(probes, probe) == 0)
      probes.push_back(probe);
  }
  return probes;
}

/// For one of `dims` plain dimensions of a graph with that many nodes. All combinations are tried.
SizeSet usual_sizes(Index example, Index dims, Index nodes) {
  constexpr Index kCheckedNodes = 60'000, kFewestRuns = 256, kMostRuns = 1024;
  const Index runs = std::clamp(kCheckedNodes / nodes, kFewestRuns, kMostRuns);
  SizeSet sizes;
  if (dims == 1) {
    for (Index size = 1; size <= runs; ++size) sizes.insert(size);
    for (Index size = 512; size <= 65'536; size *= 2) sizes.insert(size);
    for (Index size = 100; size <= 10'000; size *= 10) sizes.insert({size, 2 * size, 5 * size});
    return sizes;
  }
  const auto each = std::lround(std::pow(runs, 1 / static_cast<double>(dims)) / 2);
  const auto step = static_cast<Index>(std::bit_ceil<std::uint64_t>(example / each + 1));
  for (Index i = 1; i <= each; ++i) sizes.insert({i, i * step});
  return sizes;
}

std::vector<DynamicDim::Range> ranges_of(const SizeSet& sizes) {
  std::vector<DynamicDim::Range> ranges;
  for (const Index size : sizes) {
    if (ranges.empty() || ranges.back().last + 1 < size) ranges.push_back({size, size});
    ranges.back().last = size;
  }
  return ranges;
}

class Generalising {
 public:
  Generalising(ForwardPass& pass, const TraceOptions& options)
      : pass_(pass), dims_(pass.dims), options_(options), base_(dims_.example) {
    // A size of 1 broadcasts and squeezes unlike all others.
    for (Index& size : base_) size = size == 1 ? 3 : size;
  }

  Graph graph() {
    probe();
    SizeFit fit = fit_probes();
    check_each_dim_varies();
    for (const Probe& probe : probes_) find_plain_dims(fit, probe);
    for (int dim = 0; dim < base_.size(); ++dim) {
      if (!fit.plain_dims.contains(dim)) check_small_sizes(fit, dim);
    }
    if (!fit.plain_dims.empty()) check_plain_dims(fit);
    if (!fit.graph.takes(dims_.example)) {
      refuse(text("at ", dims_.describe(dims_.example),
                  " the forward pass takes other steps than at ", dims_.describe(base_)));
    }
    return std::move(fit).finished();
  }

 private:
  struct Probe {
    Sizes sizes;
    Trial trial;
    const CapturedPass* run = nullptr;  ///< the trial's, if it has one
    std::string misfit = {};            ///< why the fit passes over it, if it does
  };

  struct Selection {
    std::vector<const CapturedPass*> runs;
    std::vector<std::pair<Probe*, std::string>> misfits;
  };

  [[noreturn]] void refuse(const std::string& reason) const {
    refuse_to_freeze(text(reason, dims_.is_batch
                                      ? ". Check the batch_dims, or turn dynamic_batch off"
                                      : ". Check the dynamic_dims, or leave that dimension out"));
  }

  /// Whether the pass takes the first probe's path there.
  bool add_probe(const Sizes& sizes) {
    if (std::ranges::count(probes_, sizes, &Probe::sizes) > 0) return false;
    Probe& probe = probes_.emplace_back(Probe{sizes, pass_.try_shapes(sizes, kTrialBytes)});
    if (probe.trial.captured) probe.run = &*probe.trial.captured;
    if (probe.run == nullptr) {
      probe.misfit =
          text("the forward pass fails at ", dims_.describe(sizes), ": ", probe.trial.error);
    } else if (!take_same_path(*probes_[0].run, *probe.run)) {
      probe.misfit = text("the forward pass takes other steps at ", dims_.describe(sizes),
                          " than at ", dims_.describe(base_));
    }
    return probe.misfit.empty();
  }

  void probe() {
    if (!add_probe(base_)) refuse(probes_[0].misfit);
    std::vector<std::vector<Index>> good(base_.size());
    for (int dim = 0; dim < base_.size(); ++dim) {
      for (const Index size : probes_around(base_[dim])) {
        if (add_probe(base_.with(dim, size))) good[dim].push_back(size);
      }
    }
    // Only when they change together does a product of sizes differ from a sum. And some must.
    for (Index round = 1; round <= 3; ++round) {
      Sizes mixed = base_, scaled = base_;
      for (int dim = 0; dim < base_.size(); ++dim) {
        if (!good[dim].empty()) mixed[dim] = good[dim][(round + dim) % std::ssize(good[dim])];
        scaled[dim] = round == 1 ? base_[dim] + 1 : base_[dim] * round;
      }
      add_probe(mixed);
      add_probe(scaled);
    }
  }

  SizeFit fit_probes() {
    std::vector<Probe*> others;
    std::vector<const CapturedPass*> runs;
    for (Probe& probe : probes_) {
      if (!probe.misfit.empty()) continue;
      if (!runs.empty()) others.push_back(&probe);
      runs.push_back(probe.run);
    }
    try {
      return {runs, dims_};
    } catch (const Error&) {
      // A branch may change no more than a number. Any two runs fit a line, so the order matters.
      const Selection near_first = fitting_together(others);
      const Selection far_first = fitting_together({others.rbegin(), others.rend()});
      const Selection& best =
          far_first.runs.size() > near_first.runs.size() ? far_first : near_first;
      for (const auto& [probe, reason] : best.misfits) probe->misfit = reason;
      return {best.runs, dims_};
    }
  }

  /// The first probe, and each of the others that fits with those taken before it.
  Selection fitting_together(const std::vector<Probe*>& others) const {
    Selection selection{{probes_[0].run}, {}};
    for (Probe* probe : others) {
      selection.runs.push_back(probe->run);
      try {
        const SizeFit attempt(selection.runs, dims_);
      } catch (const Error& error) {
        selection.misfits.emplace_back(probe, error.what());
        selection.runs.pop_back();
      }
    }
    return selection;
  }

  void check_each_dim_varies() const {
    for (int dim = 0; dim < base_.size(); ++dim) {
      const auto differs = [&](const Probe& probe) { return probe.sizes[dim] != base_[dim]; };
      const auto fits = [&](const Probe& probe) { return differs(probe) && probe.misfit.empty(); };
      if (std::ranges::none_of(probes_, fits))
        refuse(std::ranges::find_if(probes_, differs)->misfit);
    }
  }

  /// Whether the graph, at sizes that meet its conditions, is not what the pass does.
  bool is_wrong(const SizeFit& fit, const Sizes& sizes, const Trial& trial) {
    if (!trial.captured) return trial.was_refused;
    try {
      if (fit.stands_for(*trial.captured)) return false;
      // At a size of 1, ops take short cuts, and squeeze() drops the batch.
      return !sizes.contains(1) || !do_same_work(fit.graph, trial.captured->graph) ||
             !pass_.agrees_with(fit.graph, sizes);
    } catch (const Error&) {
      return true;
    }
  }

  /// A difference that no condition explains means that the pass saw a size in some other way.
  void find_plain_dims(SizeFit& fit, const Probe& probe) {
    SizeSet changed;
    for (int dim = 0; dim < base_.size(); ++dim) {
      if (probe.sizes[dim] != base_[dim]) changed.insert(dim);
    }
    const auto is_plain = [&](Index dim) { return fit.plain_dims.contains(dim); };
    if (!probe.misfit.empty() && std::ranges::none_of(changed, is_plain) &&
        fit.graph.takes(probe.sizes) && is_wrong(fit, probe.sizes, probe.trial))
      fit.plain_dims.merge(changed);
  }

  void check_small_sizes(SizeFit& fit, int dim) {
    const Sizes sizes = base_.with(dim, 1);
    if (fit.graph.takes(sizes) && is_wrong(fit, sizes, pass_.try_shapes(sizes, kTrialBytes))) {
      fit.graph.conditions.push_back(
          {SizeFormula::Kind::NotEqual, {SizeFormula::variable(dim), 1}});
    }
  }

  SizeSet sizes_to_check(const SizeFit& fit, Index dim) const {
    const auto given = options_.check_sizes.find(dims_.names[dim]);
    SizeSet sizes =
        given != options_.check_sizes.end()
            ? SizeSet(given->second.begin(), given->second.end())
            : usual_sizes(base_[dim], std::ssize(fit.plain_dims), std::ssize(fit.graph.nodes));
    sizes.erase(sizes.begin(), sizes.lower_bound(1));
    sizes.insert({base_[dim], dims_.example[dim]});
    return sizes;
  }

  /// Whether the graph is right, or refuses those sizes of the plain dimensions whatever the
  /// others.
  bool is_safe(const SizeFit& fit, const Sizes& sizes) {
    if (!fit.graph.takes(sizes)) return std::ssize(fit.plain_dims) == sizes.size();
    const Trial trial =
        pass_.try_shapes(sizes, options_.check_sizes.empty() ? kTrialBytes : kMostPlannedBytes);
    return trial.captured && !is_wrong(fit, sizes, trial);
  }

  /// Leaves each plain dimension the sizes that are safe beside all of the others'.
  void check_plain_dims(SizeFit& fit) {
    std::map<int, SizeSet> accepted;
    std::vector<Sizes> combinations{base_};
    for (const Index plain : fit.plain_dims) {
      const int dim = static_cast<int>(plain);
      SizeSet& own = accepted[dim] = sizes_to_check(fit, dim);
      std::erase_if(own, [&](Index size) { return !is_safe(fit, base_.with(dim, size)); });
      for (const Sizes& earlier : std::exchange(combinations, {})) {
        for (const Index size : own) combinations.push_back(earlier.with(dim, size));
      }
    }
    for (const Sizes& sizes : combinations) {
      std::vector<int> changed;
      bool is_open = true;
      for (const auto& [dim, own] : accepted) {
        if (sizes[dim] != base_[dim]) changed.push_back(dim);
        is_open &= own.contains(sizes[dim]);
      }
      if (changed.size() < 2 || !is_open || is_safe(fit, sizes)) continue;
      const int largest = std::ranges::max(changed, {}, [&](int dim) { return sizes[dim]; });
      accepted[largest].erase(sizes[largest]);
    }
    for (const auto& [dim, own] : accepted) fit.graph.dims[dim].checked = ranges_of(own);
  }

  ForwardPass& pass_;
  const InputDims& dims_;
  const TraceOptions& options_;
  Sizes base_;  ///< where the pass takes the path that the graph follows
  std::deque<Probe> probes_;
};

}  // namespace

Graph generalised(ForwardPass& pass, const TraceOptions& options) {
  return Generalising(pass, options).graph();
}

}  // namespace rushlight
