#pragma once

#include "graph/capture.h"

namespace rushlight {

/// Which dimensions of the inputs are dynamic.
struct InputDims {
  /// Fails if the options do not suit the example.
  InputDims(Inputs inputs, const TraceOptions& options);

  /// As "batch size 3, time = 7".
  std::string describe(const Sizes& sizes) const;

  std::vector<std::string> names;
  /// For each input, each axis's place in `names`, or -1.
  std::vector<Dims> of_inputs;
  Sizes example;
  /// Whether the options named none, so that there is at most the batch.
  bool is_batch;
};

/// A forward pass and its example, to be run at any sizes.
class ForwardPass {
 public:
  ForwardPass(const Forward& forward, Inputs example, const TraceOptions& options);

  /// Of the example. Fails unless the pass does the same from call to call.
  Graph capture_example();

  /// What came of running the pass at some sizes.
  struct Trial {
    std::optional<CapturedPass> captured;
    std::string error = {};
    /// The pass would run there, but did what no graph can.
    bool was_refused = false;
  };
  /// Computes nothing that depends on the inputs. It gives up at a tensor of `most_bytes`, unless
  /// the example has one nearly as large.
  Trial try_shapes(const Sizes& sizes, Index most_bytes);

  /// Whether the graph gives the values that the pass does, on inputs made from the example.
  bool agrees_with(const Graph& graph, const Sizes& sizes);

  const InputDims dims;

 private:
  Dims shape_at(std::size_t input, const Sizes& sizes) const;
  std::vector<Tensor> inputs_at(const Sizes& sizes);
  void note_state();
  void check_buffers() const;

  const Forward& forward_;
  Inputs example_;
  const nn::Module* module_;
  GraphCapture::State state_;
  GraphCapture::Storages from_inputs_;
  Index runs_ = 0;
  Index example_bytes_ = 0;  ///< of its largest tensor
};

}  // namespace rushlight
