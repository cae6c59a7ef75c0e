// Attention as one op, which holds no more than a tile of scores at a time.
#include "backend/attention.h"

#include "array/compute.h"
#include "autograd/strides.h"
#include "ops/attention_problem.h"
#include "ops/catalog.h"
#include "ops/derivatives.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight {
namespace {

/// An operand, broadcast to `shape`, as the kernels take it.
Strided strided(const Array& array, const Dims& shape) {
  if (!array.defined()) return {};
  Strided result{buffer_of(array), array.dtype(), {}};
  std::ranges::copy_backward(array.expanded(shape).strides(), std::end(result.strides));
  return result;
}

/// Uninitialised, with rows side by side and its other axes in the order of `model`. So heads that
/// were views of one projection join again without a copy.
Array laid_out_like(const Array& model, const Dims& shape) {
  if (model.rank() != shape.size()) return floats_beside(model, shape);
  return floats_beside(model, shape, with_innermost(model.order(), model.rank() - 1));
}

class Attention final : public Op {
 public:
  explicit Attention(const nn::AttentionOptions& options) : options_(options) {}

  std::string_view name() const override { return kAttention; }
  Record attributes() const override {
    Record record{{"is_causal", options_.is_causal}, {"enable_gqa", options_.enable_gqa}};
    if (options_.scale) record.set("scale", *options_.scale);
    return record;
  }

  Array forward(ForwardCall& call) const override {
    const auto input = [&](Index number) {
      return number < std::ssize(call.inputs()) ? call.input(number) : Array();
    };
    const AttentionProblem problem = problem_of(input);
    const Array& query = call.input(kQuery);
    Array out =
        laid_out_like(query, problem.shape_of(problem.queries, input(kValue).shape().back()));
    const Array statistics =
        call.recording() ? floats_beside(query, problem.shape_of(2, problem.queries)) : Array();
    if (problem.keys == 0) {
      fill(out, 0);
    } else if (out.numel() > 0) {
      kernels_of(out).attention(describe(problem, input, statistics, out));
    }
    call.keep({query, input(kKey), input(kValue), input(kMask), input(kDraws), statistics});
    call.keep_result();
    return out;
  }

  /// PyTorch follows the query's strides where it runs its own fused kernel.
  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    const int rank = shape.size();
    const auto is_plain = [&](const Tensor& x) {
      return x.rank() == rank && (rank == 3 || x.size(0) == shape[0]) &&
             x.size(-1) == shape.back() && x.array().strides().back() == 1;
    };
    const Tensor& mask = inputs[kMask];
    const bool is_fused =
        (rank == 3 || rank == 4) && options_.dropout_p == 0 &&
        std::ranges::all_of(inputs.first(3), is_plain) && inputs[kQuery].shape() == shape &&
        inputs[kKey].size(-3) == inputs[kValue].size(-3) &&
        (!mask.defined() || ((mask.rank() == 2 || mask.rank() == rank) && !mask.requires_grad()));
    return is_fused ? preserved_strides(inputs[kQuery].array()) : row_major_strides(shape);
  }

  void backward(BackwardCall& call) const override {
    if (call.wants(kMask)) return Op::backward(call);  // whose gradient is all the scores'
    const auto input = [&](Index number) { return call.kept(number); };
    const AttentionProblem problem = problem_of(input);
    const Array& out = call.kept(kOut);
    const Array gradients[]{
        laid_out_like(input(kQuery), problem.shape_of(problem.queries, problem.features)),
        laid_out_like(input(kKey), problem.shared_shape_of(problem.keys, problem.features)),
        laid_out_like(input(kValue), problem.shared_shape_of(problem.keys, out.shape().back()))};
    if (problem.keys == 0 || out.numel() == 0) {
      for (const Array& gradient : gradients) fill(gradient, 0);
    } else {
      const auto whole = [](const Array& array) { return strided(array, array.shape()); };
      const Array rows = out.strides().back() == 1 ? out : contiguous(out);
      kernels_of(out).attention_gradient({describe(problem, input, call.kept(kStatistics), rows),
                                          whole(call.gradient()), whole(gradients[kQuery]),
                                          whole(gradients[kKey]), whole(gradients[kValue])});
    }
    for (const Index number : {kQuery, kKey, kValue}) {
      if (call.wants(number))
        call.give(number, summed_to(gradients[number], call.input_shape(number)));
    }
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const auto input = [&](Index number) { return call.as_input(number, call.kept(number)); };
    const AttentionProblem problem = problem_of([&](Index number) { return call.kept(number); });
    const Tensor query = input(kQuery);
    const auto repeated = [&](Index number) {
      return with_heads_of(query, input(number), options_);
    };
    const auto give = [&](Index number, Tensor gradient) {
      if (problem.group > 1 && (number == kKey || number == kValue))
        gradient = sum(unflatten(gradient, -3, {-1, problem.group}), {-3});
      call.give(number, summed_to(gradient, call.input_shape(number)));
    };

    nn::AttentionOptions plain = options_;
    plain.dropout_p = 0;
    const Tensor weights =
        nn::attention_weights(expand(query, problem.shape_of(problem.queries, problem.features)),
                              input(kKey), input(kMask), plain);
    const Tensor kept = options_.dropout_p > 0
                            ? weights * dropout_factors(problem, Tensor(call.kept(kDraws)))
                            : weights;
    const Tensor& dout = call.gradient();
    const Tensor pulls = kept * matmul(dout, transpose(repeated(kValue), -2, -1));
    const Tensor dscores = pulls - weights * sum(pulls, {-1}, true);
    if (call.wants(kQuery)) give(kQuery, matmul(dscores, repeated(kKey)) * problem.scale);
    if (call.wants(kKey)) give(kKey, matmul(transpose(dscores, -2, -1), query) * problem.scale);
    if (call.wants(kValue)) give(kValue, matmul(transpose(kept, -2, -1), dout));
    if (call.wants(kMask)) give(kMask, dscores);
  }

 private:
  // The inputs, and then what else is kept.
  static constexpr Index kQuery = 0, kKey = 1, kValue = 2, kMask = 3, kDraws = 4;
  static constexpr Index kStatistics = 5, kOut = 6;
  using Operands = std::function<Array(Index number)>;

  AttentionProblem problem_of(const Operands& input) const {
    return {input(kQuery), input(kKey), input(kValue), input(kMask), options_};
  }

  Index dropped() const {
    return static_cast<Index>(options_.dropout_p * AttentionArgs::kNoiseBits);
  }
  double kept_scale() const { return options_.dropout_p < 1 ? 1 / (1 - options_.dropout_p) : 0; }

  /// Those that the kernels make of the same draws.
  Tensor dropout_factors(const AttentionProblem& problem, const Tensor& draws) const {
    const Tensor products = unsqueeze(narrow(draws, -1, 0, problem.queries), -1) *
                            unsqueeze(narrow(draws, -1, problem.queries, problem.keys), -2);
    return gt(bitwise_and(products, AttentionArgs::kNoiseBits), dropped()) * kept_scale();
  }

  AttentionArgs describe(const AttentionProblem& problem, const Operands& input,
                         const Array& statistics, const Array& out) const {
    const auto& [stack, group, queries, keys, features, scale] = problem;
    const Index value_features = out.shape().back();
    AttentionArgs args{
        .stack = {1, 1, 1, 1},
        .items = stack.product(),
        .group = group,
        .queries = queries,
        .keys = keys,
        .features = features,
        .value_features = value_features,
        .scale = static_cast<float>(scale),
        .causal = options_.is_causal,
        .query = strided(input(kQuery), problem.shape_of(queries, features)),
        .key = strided(input(kKey), problem.shared_shape_of(keys, features)),
        .value = strided(input(kValue), problem.shared_shape_of(keys, value_features)),
        .mask = strided(input(kMask), problem.shape_of(queries, keys)),
        .out = strided(out, out.shape()),
        .statistics = buffer_of(statistics),
        .draws = buffer_of(input(kDraws)),
        .dropped = dropped(),
        .kept_scale = static_cast<float>(kept_scale()),
    };
    std::ranges::copy_backward(stack, std::end(args.stack));
    return args;
  }

  nn::AttentionOptions options_;
};

/// One odd number for each query and each key.
Tensor dropout_draws(const AttentionProblem& problem, Device device) {
  const Dims shape =
      problem.stack.with_inserted(problem.stack.size(), problem.queries + problem.keys);
  return bitwise_or_(randint(0, AttentionArgs::kNoiseBits + 1, shape, device), 1);
}

}  // namespace

Tensor nn::scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                        const Tensor& attn_mask, const AttentionOptions& options) {
  const AttentionProblem problem(query.array(), key.array(), value.array(),
                                 attn_mask.defined() ? attn_mask.array() : Array(), options);
  const auto repeated = [&](const Tensor& x) { return with_heads_of(query, x, options); };
  if (query.dtype() != DType::Float32) {
    const Tensor stacked = expand(query, problem.shape_of(problem.queries, problem.features));
    return matmul(attention_weights(stacked, key, attn_mask, options), repeated(value));
  }
  const bool share_alike = !options.enable_gqa || key.size(-3) == value.size(-3);
  std::vector inputs{query, share_alike ? key : repeated(key),
                     share_alike ? value : repeated(value), attn_mask};
  if (options.dropout_p > 0) inputs.push_back(dropout_draws(problem, query.device()));
  return apply_op(std::make_shared<Attention>(options), inputs);
}

CatalogEntries attention_entries() {
  const auto attend = [](const StoredCall& c) {
    nn::AttentionOptions options{.is_causal = c.flag("is_causal"),
                                 .enable_gqa = c.flag("enable_gqa")};
    if (c.find("scale") != nullptr) options.scale = c.number("scale");
    return nn::scaled_dot_product_attention(c[0], c[1], c[2], c[3], options);
  };
  return {{kAttention,
           "query key value attn_mask?",
           "is_causal enable_gqa scale?",
           attend,
           "",
           {.is_costly = true}}};
}

}  // namespace rushlight
