#include "backend/attention.h"

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

Stacked stacked(const Strided& operand) {
  Stacked result{};
  std::ranges::transform(operand.strides, result.strides, narrow);
  return result;
}

Attention describe(const AttentionArgs& args) {
  Attention result{
      .stack = {},
      .group = narrow(args.group),
      .queries = narrow(args.queries),
      .keys = narrow(args.keys),
      .features = narrow(args.features),
      .value_features = narrow(args.value_features),
      .is_causal = args.causal ? 1 : 0,
      .has_bool_mask = args.mask.dtype == DType::Bool ? 1 : 0,
      .dropped = narrow(args.dropped),
      .scale = args.scale,
      .kept_scale = args.kept_scale,
      .query = stacked(args.query),
      .key = stacked(args.key),
      .value = stacked(args.value),
      .mask = stacked(args.mask),
      .out = stacked(args.out),
  };
  std::ranges::transform(args.stack, result.stack, divisor_of);
  return result;
}

/// Launches a team for each of `rows`, with the operands that all three kernels take.
template <class... Values>
void launch_rows(const AttentionArgs& args, const char* kernel, Index rows,
                 const Values&... values) {
  constexpr Index kTile = 32;
  OpenClDevice& device = device_of(args.out.buffer);
  const Source source =
      Source("attention.cl").define("TILE", kTile).define("NOISE_BITS", AttentionArgs::kNoiseBits);
  launch_teams(device, source, kernel, rows, team_for(device.hardware, kTile), rows, describe(args),
               args.query.buffer, args.key.buffer, args.value.buffer, args.mask.buffer,
               args.out.buffer, args.statistics, args.draws, values...);
}

}  // namespace

void attention(const AttentionArgs& args) {
  launch_rows(args, "attention", args.items * args.queries);
}

void attention_gradient(const AttentionGradientArgs& gradients) {
  const auto& [args, dout, dquery, dkey, dvalue] = gradients;
  const Index rows = args.items * args.queries;
  const Temporary means(device_of(args.out.buffer), rows * kFloatBytes);
  launch_rows(args, "query_gradient", rows, means.at(), stacked(dout), dout.buffer, stacked(dquery),
              dquery.buffer);
  launch_rows(args, "key_gradients", args.items / args.group * args.keys, means.at(), stacked(dout),
              dout.buffer, stacked(dkey), dkey.buffer, stacked(dvalue), dvalue.buffer);
}

}  // namespace rushlight::opencl
