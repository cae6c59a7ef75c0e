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

/// Parameters and lasting buffers, each under its first name.
Named<Tensor> weights_of(const nn::Module* module) {
  return module != nullptr ? module->state_dict() : Named<Tensor>();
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
        weights_(weights_of(options.module)),
        dynamic_(options.dynamic_batch) {
    if (example.empty())
      fail(ErrorKind::Value, "freeze: the example must hold at least one tensor");
    if (dynamic_ && (example[0].rank() == 0 || example[0].size(0) == 0)) {
      fail(ErrorKind::Shape,
           "freeze: the example must be a batch of at least one sample, but has shape ",
           example[0].shape());
    }
    given_batch_ = dynamic_ ? example[0].size(0) : 1;
  }

  Graph graph() {
    // The first run shows that the example fits, and lets the pass fill its caches.
    Tracer first(weights_, from_inputs_);
    first.record(forward_, inputs_at(given_batch_));
    const Index sample_bytes = first.computed_bytes() / given_batch_;
    // Sizes of 1 and 2 broadcast, squeeze or slice unlike all others. The third is as large as is
    // cheap.
    constexpr Index kProbeBytes = Index{64} << 20;
    const Index large =
        std::clamp<Index>(kProbeBytes / std::max<Index>(sample_bytes, 1), 7, 1031) | 1;
    Graph fitted = dynamic_ ? fit_batch({probe(3), probe(4), probe(large)})
                            : fit_batch({probe(1), probe(1), probe(1)});
    for (Graph::Node& node : fitted.nodes) {
      if (node.op == "constant" && node.attributes.find("name") != nullptr)
        node.attributes.set("value", row_major_copy(node.attributes.tensor("value")));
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
    const double nudge = 0x1p-10 * static_cast<double>(runs_++);
    std::vector<Tensor> inputs;
    for (Tensor input : example_) {
      if (dynamic_ && input.rank() > 0 && input.size(0) == given_batch_)
        input =
            index_select(input, 0, remainder(arange(0, batch, 1, input.device()), given_batch_));
      inputs.push_back(row_major_copy(input.dtype() == DType::Float32 ? input + nudge : input));
    }
    return inputs;
  }

  Graph probe(Index batch) {
    const auto forward = [&](Inputs inputs) {
      return explained([&] { return forward_(inputs); },
                       "freeze: the forward pass fails at batch size ", batch);
    };
    Graph recorded = Tracer(weights_, from_inputs_).record(forward, inputs_at(batch));
    recorded.batch = batch;
    return recorded;
  }

  /// A last guard, and the only one for the special paths that a pass may have at these sizes.
  void verify(const Graph& fitted, Index batch) {
    const std::vector<Tensor> inputs = inputs_at(batch);
    std::vector<Tensor> expected;
    std::vector<Tensor> copies;
    std::ranges::transform(inputs, std::back_inserter(copies), clone);
    Tracer tracer(weights_, from_inputs_);  // for its refusals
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
    const auto results =
        explained([&] { return evaluate(fitted, inputs, batch); },
                  "freeze: the forward pass takes other steps at batch size ", batch);
    if (!std::ranges::equal(results, expected, are_close))
      refuse_to_freeze(text("at batch size ", batch,
                            " the forward pass does not compute what its recorded ops do"));
  }

  const Forward& forward_;
  Inputs example_;
  Named<Tensor> weights_;
  bool dynamic_;
  Index given_batch_;
  Index runs_ = 0;
  Tracer::Storages from_inputs_;
};

}  // namespace

Graph trace(const Forward& forward, Inputs example, const TraceOptions& options) {
  if (Watcher* watcher = Watcher::current()) watcher->bypass("freeze() itself");
  const NoGrad no_grad;
  const EvaluationMode mode(options.module);
  Graph graph;
  try {
    graph = Tracing(forward, example, options).graph();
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
