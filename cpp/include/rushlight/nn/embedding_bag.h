// Embeddings that are pooled over bags of indices, as in torch.nn.
#pragma once

#include <optional>
#include <string>

#include "rushlight/nn/layers.h"
#include "rushlight/nn/multi_module.h"

namespace rushlight::nn {

struct BagOptions {
  std::string mode = "mean";         ///< or "sum" or "max"
  bool include_last_offset = false;  ///< whether the offsets also say where the last bag ends
  std::optional<Index> padding_idx = std::nullopt;  ///< an index that counts as absent
};

/// One row for each bag. The bags are the rows of `input`, or its runs that start at `offsets`. An
/// empty one gives zeros. `per_sample_weights` has the shape of `input`, and scales a sum's terms.
Tensor embedding_bag(const Tensor& input, const Tensor& weight, const Tensor& offsets = {},
                     const BagOptions& options = {}, const Tensor& per_sample_weights = {});

class EmbeddingBag : public MultiModule {
 public:
  EmbeddingBag(Index rows, Index columns, BagOptions settings = {});
  explicit EmbeddingBag(const Pretrained& table, BagOptions settings = {});
  void reset_parameters();
  /// Of (input, offsets, per_sample_weights).
  Value forward_all(const Value::List& arguments) override;

  Index num_embeddings = 0, embedding_dim = 0;
  BagOptions options;
  Tensor weight;
};

}  // namespace rushlight::nn
