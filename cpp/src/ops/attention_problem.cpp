#include "ops/attention_problem.h"

#include <cmath>

#include "ops/checks.h"

namespace rushlight {
namespace {

constexpr Index kRows = -2, kColumns = -1;

Index size_at(const Array& array, Index from_end) {
  return array.rank() + from_end >= 0 ? array.shape()[array.rank() + from_end] : 1;
}

[[noreturn]] void reject(std::string_view rule, const Array& query, const Array& key,
                         const Array& value) {
  fail(ErrorKind::Shape, kAttention, ": ", rule, ", but the query has shape ", query.shape(),
       ", the key ", key.shape(), value.defined() ? text(" and the value ", value.shape()) : "");
}

/// Broadcasts `stack` with `other` in place. False if they do not fit.
bool join(Dims& stack, const Dims& other) {
  while (stack.size() < other.size()) stack = stack.with_inserted(0, 1);
  for (int axis = 0; axis < other.size(); ++axis) {
    Index& size = stack[stack.size() - other.size() + axis];
    if (size == 1) size = other[axis];
    if (other[axis] != size && other[axis] != 1) return false;
  }
  return true;
}

void check_mask(const Array& mask, DType dtype, const Dims& scores) {
  if (mask.dtype() != DType::Bool && mask.dtype() != DType::Float32 && mask.dtype() != dtype) {
    fail(ErrorKind::DType, kAttention,
         ": attn_mask must be bool (true where a query may attend) or ", dtype,
         " (added to the scores), but is ", mask.dtype());
  }
  if (Dims joined = scores; !join(joined, mask.shape()) || joined != scores) {
    fail(ErrorKind::Shape, kAttention, ": attn_mask of shape ", mask.shape(),
         " does not broadcast to the scores' shape ", scores, ", which is (..., queries, keys)");
  }
}

}  // namespace

AttentionProblem::AttentionProblem(const Array& query, const Array& key, const Array& value,
                                   const Array& mask, const nn::AttentionOptions& options)
    : queries(size_at(query, kRows)),
      keys(size_at(key, kRows)),
      features(size_at(query, kColumns)),
      scale(options.scale.value_or(1 / std::sqrt(std::max<Index>(features, 1)))) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) reject(rule, query, key, value);
  };
  const DType dtype = check_real(kAttention, "the query", query);
  const Array& values = value.defined() ? value : key;
  check_float(kAttention, "the key", key, dtype);
  check_float(kAttention, "the value", values, dtype);
  const int least_rank = std::min({query.rank(), key.rank(), values.rank()});
  require(least_rank >= 2, "each operand needs the dimensions (..., positions, features)");
  require(size_at(key, kColumns) == features, "the query and the key need equally many features");
  require(size_at(values, kRows) == keys, "the key and the value need equally many positions");

  stack = query.shape().slice(0, query.rank() - 2);
  for (const Array* operand : {&key, &values}) {
    Dims own = operand->shape().slice(0, operand->rank() - 2);
    if (options.enable_gqa) {
      require(least_rank >= 3, "enable_gqa needs the dimensions (..., heads, positions, features)");
      require(own.back() > 0 && stack.back() > 0 && stack.back() % own.back() == 0,
              "the heads of the key and the value must divide those of the query");
      group = stack.back() / own.back();
      own.back() = stack.back();
    }
    require(join(stack, own),
            "the leading dimensions must broadcast (or, with enable_gqa, the heads divide)");
  }
  if (mask.defined()) check_mask(mask, dtype, shape_of(queries, keys));
  if (!(options.dropout_p >= 0 && options.dropout_p <= 1))
    fail(ErrorKind::Value, kAttention, ": dropout_p must lie in [0, 1], but is ",
         options.dropout_p);
}

Dims AttentionProblem::shape_of(Index rows, Index columns) const {
  return stack.with_inserted(stack.size(), rows).with_inserted(stack.size() + 1, columns);
}

Dims AttentionProblem::shared_shape_of(Index rows, Index columns) const {
  const Dims shape = shape_of(rows, columns);
  return group > 1 ? shape.with(stack.size() - 1, stack.back() / group) : shape;
}

}  // namespace rushlight
