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

/// Launches a team for each tile of the items' rows, with the operands that all three kernels take.
template <class... Values>
void launch_tiles(const AttentionArgs& args, const char* kernel, Index items, Index rows,
                  const Values&... values) {
  constexpr Index kTile = 32;
  OpenClDevice& device = device_of(args.out.buffer);
  const Hardware& hardware = device.hardware;
  const auto source_for = [&](Index team) {
    return Source("attention.cl")
        .define("TILE", kTile)
        .define("TEAM", team)
        .define("LANES", hardware.lanes)
        .define("NOISE_BITS", AttentionArgs::kNoiseBits);
  };
  const Index team = device.fitting_group(team_for(hardware, kTile * kTile), kernel, source_for);
  device.launch(source_for(team), kernel, {items * ceil_div(rows, kTile), team}, describe(args),
                args.query.buffer, args.key.buffer, args.value.buffer, args.mask.buffer,
                args.out.buffer, args.statistics, args.draws, values...);
}

}  // namespace

void attention(const AttentionArgs& args) {
  launch_tiles(args, "attention", args.items, args.queries);
}

void attention_gradient(const AttentionGradientArgs& gradients) {
  const auto& [args, dout, dquery, dkey, dvalue] = gradients;
  const Temporary means(device_of(args.out.buffer), args.items * args.queries * kFloatBytes);
  launch_tiles(args, "query_gradient", args.items, args.queries, means.at(), stacked(dout),
               dout.buffer, stacked(dquery), dquery.buffer);
  launch_tiles(args, "key_gradients", args.items / args.group, args.keys, means.at(), stacked(dout),
               dout.buffer, stacked(dkey), dkey.buffer, stacked(dvalue), dvalue.buffer);
}

}  // namespace rushlight::opencl
