#include "rushlight/nn/embedding_bag.h"

#include <array>
#include <cmath>
#include <limits>

#include "autograd/watcher.h"
#include "ops/checks.h"
#include "ops/embedding.h"
#include "rushlight/nn/functional.h"
#include "rushlight/nn/init.h"
#include "rushlight/ops.h"
#include "rushlight/rearranging.h"

namespace rushlight::nn {
namespace {

constexpr const char* kBagOp = "embedding_bag";

void check_mode(std::string_view mode) {
  if (mode != "sum" && mode != "mean" && mode != "max")
    fail(ErrorKind::Value, kBagOp, ": mode must be 'sum', 'mean' or 'max', but got '", mode, "'");
}

void check_offsets(const Tensor& offsets, Index count, bool has_last) {
  if (offsets.rank() != 1 || offsets.size(0) < Index{has_last}) {
    fail(ErrorKind::Shape, kBagOp, ": the offsets must be a vector",
         has_last ? " with the last offset" : "", ", but have shape ", offsets.shape());
  }
  if (kind_of(offsets.dtype()) != NumberKind::Integer)
    fail(ErrorKind::DType, kBagOp, ": the offsets must be integers, but are ", offsets.dtype());
  if (Watcher::current() != nullptr) return;  // a graph checks them as indices
  const std::vector<Index> starts = offsets.to_vector<Index>();
  if (starts.empty() && count > 0)
    fail(ErrorKind::Value, kBagOp, ": the input has ", count, " indices, but there is no offset");
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (i == 0 ? starts[i] != 0 : starts[i] < starts[i - 1] || starts[i] > count) {
      fail(ErrorKind::Value, kBagOp,
           ": the offsets must rise from 0 to at most the input's length, ", count, ", but offset ",
           i, " is ", starts[i]);
    }
  }
}

/// For each run of rows and each column, the row of the first greatest value. An empty run gets its
/// start.
template <class Real>
Tensor first_maxima(const Tensor& rows, const std::vector<Index>& starts) {
  const Tensor dense = contiguous(rows);
  const auto* values = static_cast<const Real*>(dense.host_data());
  const Index width = rows.size(1), runs = std::ssize(starts);
  Tensor places = empty({runs, width}, DType::Int64);
  std::vector<Real> greatest(width);
  for (Index run = 0; run < runs; ++run) {
    Index* best = static_cast<Index*>(places.host_data()) + run * width;
    std::fill_n(best, width, starts[run]);
    std::ranges::fill(greatest, -std::numeric_limits<Real>::infinity());
    for (Index row = starts[run]; row < (run + 1 < runs ? starts[run + 1] : rows.size(0)); ++row) {
      for (Index column = 0; column < width; ++column) {
        const Real value = values[row * width + column];
        if (value <= greatest[column] || std::isnan(greatest[column])) continue;
        greatest[column] = value;
        best[column] = row;
      }
    }
  }
  return places;
}

/// The bags of a matrix of indices. Like Runs, it pools values that have one row for each index.
struct Rows {
  static Tensor sums(const Tensor& values) { return sum(values, {1}); }
  static Tensor maxima(const Tensor& values) { return max(values, 1).values; }
};

/// The bags of a vector of indices.
class Runs {
 public:
  Runs(const Tensor& offsets, Index count) : starts_(to(offsets, DType::Int64)) {
    const Tensor bounds =
        cat(std::array{starts_, full({1}, count, DType::Int64, starts_.device())});
    owners_ = repeated_indices(narrow(bounds, 0, 1, starts_.size(0)) - starts_, count);
  }

  Tensor sums(const Tensor& values) const {
    return scatter_(zeros({starts_.size(0), values.size(1)}, values.dtype(), values.device()), 0,
                    for_each_column(owners_, values), values, Write::Add);
  }

  /// An empty bag gets any value.
  Tensor maxima(const Tensor& values) const {
    const Tensor padded = pad(values, {0, 0, 0, 1});  // for one that starts at the end
    return gather(padded, 0, places_of_maxima(padded.detach(), values.size(0)));
  }

 private:
  static Tensor for_each_column(const Tensor& vector, const Tensor& matrix) {
    return expand(unsqueeze(vector, 1), {vector.size(0), matrix.size(1)});
  }

  Tensor places_of_maxima(const Tensor& padded, Index count) const {
    if (Watcher::current() == nullptr && padded.device().is_cpu()) {
      const auto find =
          padded.dtype() == DType::Float64 ? first_maxima<double> : first_maxima<float>;
      return find(narrow(padded, 0, 0, count), starts_.to_vector<Index>());
    }
    // Sorted by value and then by bag, each bag starts with its greatest.
    const Tensor last = full({1}, starts_.size(0), DType::Int64, starts_.device());
    const Tensor by_value = argsort(padded, 0, true);
    const Tensor by_bag = argsort(index_select(cat(std::array{owners_, last}), 0, by_value), 0);
    return gather(by_value, 0, index_select(by_bag, 0, starts_));
  }

  Tensor starts_;
  Tensor owners_;  ///< the bag of each index
};

/// `rows` are the embeddings of `input`.
Tensor pooled(const auto& bags, const Tensor& input, const Tensor& rows, std::string_view mode,
              std::optional<Index> padding) {
  const Tensor column = unsqueeze(input, -1);
  const auto padded_with = [&](double value) {
    return padding ? masked_fill(rows, eq(column, *padding), value) : rows;
  };
  if (mode == "sum") return bags.sums(padded_with(0));
  const Tensor counts = bags.sums(to(ne(column, padding.value_or(-1)), rows.dtype()));
  if (mode == "mean") return bags.sums(padded_with(0)) / clamp_min(counts, 1);
  return masked_fill(bags.maxima(padded_with(-std::numeric_limits<double>::infinity())),
                     eq(counts, 0), 0);
}

}  // namespace

Tensor embedding_bag(const Tensor& input, const Tensor& weight, const Tensor& offsets,
                     const BagOptions& options, const Tensor& per_sample_weights) {
  check_mode(options.mode);
  check_real(kBagOp, "the weight", weight.array());
  const std::optional<Index> padding = checked_padding(kBagOp, weight, options.padding_idx);
  if (input.rank() != (offsets.defined() ? 1 : 2)) {
    fail(ErrorKind::Shape, kBagOp,
         ": the input must be a vector with offsets or a matrix without, but has shape ",
         input.shape(), offsets.defined() ? " with offsets" : " and no offsets");
  }
  Tensor rows = explained([&] { return embedding(input, weight); }, kBagOp);
  if (per_sample_weights.defined()) {
    if (options.mode != "sum")
      fail(ErrorKind::Unsupported, kBagOp, ": per_sample_weights need mode 'sum', but it is '",
           options.mode, "'");
    check_float(kBagOp, "per_sample_weights", per_sample_weights.array(), weight.dtype());
    if (per_sample_weights.shape() != input.shape()) {
      fail(ErrorKind::Shape, kBagOp, ": per_sample_weights must have the input's shape ",
           input.shape(), ", but have shape ", per_sample_weights.shape());
    }
    rows = rows * unsqueeze(per_sample_weights, -1);
  }
  if (!offsets.defined()) return pooled(Rows(), input, rows, options.mode, padding);

  check_offsets(offsets, input.size(0), options.include_last_offset);
  const Tensor bags = pooled(Runs(offsets, input.size(0)), input, rows, options.mode, padding);
  return options.include_last_offset ? narrow(bags, 0, 0, bags.size(0) - 1) : bags;
}

EmbeddingBag::EmbeddingBag(Index rows, Index columns, BagOptions settings)
    : EmbeddingBag({empty({rows, columns}), false}, std::move(settings)) {
  reset_parameters();
}

EmbeddingBag::EmbeddingBag(const Pretrained& table, BagOptions settings)
    : options(std::move(settings)) {
  const auto& [embeddings, freeze] = table;
  check_mode(options.mode);
  options.padding_idx = checked_padding("EmbeddingBag", embeddings, options.padding_idx);
  num_embeddings = embeddings.size(0);
  embedding_dim = embeddings.size(1);
  register_parameter("weight", weight = Tensor::parameter(embeddings, !freeze));
}

void EmbeddingBag::reset_parameters() {
  init::normal_(weight);
  if (options.padding_idx) init::constant_(select(weight, 0, *options.padding_idx), 0);
}

Value EmbeddingBag::forward_all(const Value::List& arguments) {
  const auto [input, offsets, weights] =
      matched("EmbeddingBag", arguments, {"input", "offsets", "per_sample_weights"});
  return embedding_bag(input.as<Tensor>("the input"), weight,
                       optional_tensor(offsets, "the offsets"), options,
                       optional_tensor(weights, "per_sample_weights"));
}

}  // namespace rushlight::nn
