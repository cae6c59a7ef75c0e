// Runs a forward pass often enough to know that one graph stands for it.
#include <cmath>

#include "graph/batch_fit.h"
#include "graph/evaluate.h"
#include "graph/tracer.h"
#include "rushlight/autograd.h"
#include "rushlight/nn/module.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// Puts a module in evaluation mode, and then each of its parts back as it was.
class EvaluationMode {
 public:
  explicit EvaluationMode(nn::Module* root) : root_(root) {
    if (root == nullptr) return;
    was_training_ = root->training;
    for (auto& [name, module] : root->named_descendants())
      modes_.emplace_back(module, module->training);
    root->eval();
  }

  /// Not a destructor, since a module's own train() may throw.
  void restore() const {
    if (root_ == nullptr) return;
    root_->train(was_training_);
    for (const auto& [module, training] : modes_) module->training = training;
  }

 private:
  nn::Module* root_;
  bool was_training_ = false;
  std::vector<std::pair<std::shared_ptr<nn::Module>, bool>> modes_;
};

/// For each input, the dimension that is the batch, or -1.
std::vector<int> batch_dims_of(Inputs example, const TraceOptions& options) {
  if (example.empty()) fail(ErrorKind::Value, "freeze: the example must hold at least one tensor");
  const auto& given = options.batch_dims;
  if (!given.empty() && (given.size() != example.size() || !given[0] || !options.dynamic_batch))
    fail(ErrorKind::Value,
         "freeze: batch_dims needs a dynamic batch, and an entry for each of the ", example.size(),
         " inputs, of which the first is a dimension");
  std::vector<int> dims(example.size(), -1);
  for (std::size_t i = 0; i < example.size() && options.dynamic_batch; ++i) {
    if (given.empty() && example[0].rank() > 0 && example[i].rank() > 0 &&
        example[i].size(0) == example[0].size(0))
      dims[i] = 0;
    if (const auto dim = given.empty() ? std::nullopt : given[i])
      dims[i] = resolve_axis("freeze", *dim, example[i].rank());
    if (dims[0] < 0 || example[0].size(dims[0]) == 0 ||
        (dims[i] >= 0 && example[i].size(dims[i]) != example[0].size(dims[0])))
      fail(ErrorKind::Shape,
           "freeze: the example must be one batch of at least one sample, but an input has shape ",
           example[i].shape());
  }
  return dims;
}

/// Slightly other values, with the same whole parts, so that they are as valid.
Tensor nudged(const Tensor& x, double amount) {
  const Tensor fraction = x - floor(x);
  return where(gt(fraction, 0), x - fraction * amount, x + amount);
}

bool are_close(const Tensor& result, const Tensor& expected) {
  if (result.dtype() != expected.dtype() || result.numel() != expected.numel()) return false;
  const std::vector<double> values = result.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  double largest = 0;
  for (const double value : wanted)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return std::ranges::equal(values, wanted, [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-4 * largest + 1e-6;
  });
}

class Tracing {
 public:
  Tracing(const Forward& forward, Inputs example, const TraceOptions& options)
      : forward_(forward),
        example_(example),
        module_(options.module),
        batch_dims_(batch_dims_of(example, options)),
        given_batch_(batch_dims_[0] >= 0 ? example[0].size(batch_dims_[0]) : 1) {
    note_state();
  }

  Graph graph() {
    // The first run shows that the example fits, and lets the pass fill its caches.
    Tracer first(state_, from_inputs_);
    first.record(forward_, inputs_at(given_batch_));
    note_state();
    const Index sample_bytes = first.computed_bytes() / given_batch_;
    // Sizes of 1 and 2 broadcast, squeeze or slice unlike all others. The third is as large as is
    // cheap.
    constexpr Index kProbeBytes = Index{16} << 20;
    const Index large =
        std::clamp<Index>(kProbeBytes / std::max<Index>(sample_bytes, 1), 7, 1031) | 1;
    const std::array<Index, 3> batches{3, 4, large};
    std::array<Graph, 3> probes;
    std::ranges::transform(batches, probes.begin(),
                           [&](Index batch) { return probe(batch_dims_[0] >= 0 ? batch : 1); });
    Graph fitted = fit_batch(probes);
    for (Graph::Node& node : fitted.nodes) {
      if (node.op == "constant" && node.attributes.find("name") != nullptr)
        node.attributes.set("value", row_major_copy(to(node.attributes.tensor("value"), Device())));
    }
    explained([&] { fitted.check(); }, "freeze");
    verify(fitted, given_batch_);
    if (given_batch_ > 1) verify(fitted, 1);
    return fitted;
  }

 private:
  /// Fresh inputs from the example's samples. Their reals differ a little from run to run, so that
  /// a value that escapes the tracer cannot pass for a constant.
  std::vector<Tensor> inputs_at(Index batch) {
    const double nudge = 0x1p-14 * static_cast<double>(runs_++);
    std::vector<Tensor> inputs;
    for (Tensor input : example_) {
      if (const int dim = batch_dims_[inputs.size()]; dim >= 0)
        input =
            index_select(input, dim, remainder(arange(0, batch, 1, input.device()), given_batch_));
      inputs.push_back(
          row_major_copy(input.dtype() == DType::Float32 ? nudged(input, nudge) : input));
    }
    return inputs;
  }

  void note_state() {
    if (module_ != nullptr) state_ = {module_->state_dict(), module_->named_buffers()};
  }

  /// The tracer stops a write to a buffer, but cannot see an attribute being assigned.
  void check_buffers() const {
    if (module_ == nullptr) return;
    const Named<Tensor> now = module_->named_buffers();
    for (std::size_t i = 0; i < std::min(now.size(), state_.buffers.size()); ++i) {
      if (!have_same_bits(now[i].second, state_.buffers[i].second))
        refuse_to_freeze(
            text("the forward pass changes '", now[i].first, "', and a frozen model has no state"));
    }
  }

  /// Failures at other batch sizes than the example's are refusals.
  template <class Body>
  static auto at_batch(Index batch, const Body& body) try {
    return body();
  } catch (const Error& error) {
    refuse_to_freeze(text("the forward pass fails at batch size ", batch, ": ", error.what(),
                          ". Check the batch_dims, or turn dynamic_batch off"));
  }

  Graph probe(Index batch) {
    Tracer tracer(state_, from_inputs_);
    Graph recorded = tracer.record(
        [&](Inputs inputs) { return at_batch(batch, [&] { return forward_(inputs); }); },
        inputs_at(batch));
    check_buffers();
    if (!clamped_sizes_) clamped_sizes_ = tracer.clamped_sizes();
    if (tracer.clamped_sizes() != *clamped_sizes_)
      refuse_to_freeze(
          "a slice of the batch has a fixed bound, so its length is not a linear function of the "
          "batch size. For one batch size only, turn dynamic_batch off");
    recorded.batch = batch;
    return recorded;
  }

  /// A last guard, and the only one for the special paths that a pass may have at these sizes.
  void verify(const Graph& fitted, Index batch) {
    const std::vector<Tensor> inputs = inputs_at(batch);
    std::vector<Tensor> expected;
    std::vector<Tensor> copies;
    std::ranges::transform(inputs, std::back_inserter(copies), clone);
    Tracer tracer(state_, from_inputs_);  // for its refusals
    try {
      tracer.record(
          [&](Inputs watched) {
            return forward_(watched).map([&](const Value& leaf) {
              if (leaf.is<Tensor>()) expected.push_back(leaf.as<Tensor>());
              return leaf;
            });
          },
          copies);
    } catch (const Error&) {
      if (batch == given_batch_ || tracer.has_refused()) throw;
      return;  // a pass need not take a single sample
    }
    const auto results = at_batch(batch, [&] { return evaluate(fitted, inputs, batch); });
    if (!std::ranges::equal(results, expected, are_close))
      refuse_to_freeze(text("at batch size ", batch,
                            " the forward pass does not compute what its recorded ops do"));
  }

  const Forward& forward_;
  Inputs example_;
  const nn::Module* module_;
  Tracer::State state_;
  std::vector<int> batch_dims_;
  Index given_batch_;
  Index runs_ = 0;
  std::optional<std::vector<Index>> clamped_sizes_;
  Tracer::Storages from_inputs_;
};

}  // namespace

Graph trace(const Forward& forward, Inputs example, const TraceOptions& options) {
  if (Watcher* watcher = Watcher::current()) watcher->bypass("freeze() itself");
  const NoGrad no_grad;
  const EvaluationMode mode(options.module);
  Graph graph;
  try {
    // Only the example's shapes matter, so one on the CPU also serves a model that is elsewhere.
    std::vector<Tensor> placed(example.begin(), example.end());
    const auto device = options.module != nullptr ? options.module->device() : std::nullopt;
    for (Tensor& input : placed) input = to(input, device.value_or(input.device()));
    graph = Tracing(forward, placed, options).graph();
  } catch (...) {
    mode.restore();
    throw;
  }
  mode.restore();
  return graph;
}

Graph trace(nn::Module& module, const Tensor& example) {
  return trace([&](Inputs inputs) { return module(inputs[0]); }, {&example, 1}, {&module});
}

}  // namespace rushlight
