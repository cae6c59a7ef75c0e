#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

/// Two arrays of one size.
struct Sums {
  Sums(OpenClDevice& device, Index count)
      : first(device, count * kFloatBytes), second(device, count * kFloatBytes) {}
  Temporary first, second;
};

class NormPlan {
 public:
  NormPlan(const NormArgs& args, Buffer dx)
      : device(device_of(args.x)),
        lanes_(args.planar ? 1
                           : lanes_for(device.hardware,
                                       {args.channels, args.x.offset, args.y.offset, dx.offset})),
        args_(args) {
    const bool is_gpu = device.hardware.is_gpu;
    const Index depth = is_gpu ? 16 : 128;
    parts = ceil_div(args.rows, depth);
    groups = ceil_div(args.channels, args.group_size);
    // A GPU's work-items take turns row by row, so that together they read whole lines of memory.
    norm_ = {
        .slabs = narrow(args.slabs),
        .rows = narrow(args.rows),
        .channels = narrow(args.channels),
        .groups = narrow(groups),
        .vectors = divisor_of(args.channels / lanes_),
        .parts = divisor_of(parts),
        .group_size = divisor_of(args.group_size),
        .depth = narrow(depth),
        .part_step = narrow(is_gpu ? 1 : depth),
        .row_step = narrow(is_gpu ? parts : 1),
        .row_stride = narrow(args.planar ? 1 : args.channels),
        .channel_stride = narrow(args.planar ? args.rows : 1),
        .epsilon = args.epsilon,
        .slope = args.slope,
    };
  }

  Index partial_count() const { return args_.slabs * parts * args_.channels; }

  template <class... Values>
  void over_strips(const char* kernel, const Values&... values) const {
    device.launch(Source("norm.cl").define("LANES", lanes_), kernel,
                  device.items(partial_count() / lanes_), norm_, values...);
  }

  template <class... Values>
  void with_statistics(const char* kernel, const Values&... values) const {
    over_strips(kernel, args_.mean, args_.variance, args_.scale, args_.shift, args_.x, args_.y,
                values...);
  }

  /// Each slab has `count` sums of `length` terms.
  template <class... Values>
  void in_teams(const char* kernel, Index count, Index length, const Values&... values) const {
    launch_teams(device, Source("norm_totals.cl"), kernel, args_.slabs * count,
                 team_for(device.hardware, length), norm_, values...);
  }

  OpenClDevice& device;
  Index parts, groups;

 private:
  Index lanes_;
  const NormArgs& args_;
  Norm norm_{};
};

}  // namespace

void norm(const NormArgs& args) {
  const NormPlan plan(args, {});
  if (args.measure) {
    const Sums partial(plan.device, plan.partial_count());
    plan.over_strips("measure_parts", args.x, partial.first.at(), partial.second.at());
    plan.in_teams("measure_groups", plan.groups, plan.parts * args.group_size, partial.first.at(),
                  partial.second.at(), args.mean, args.variance);
  }
  plan.with_statistics("normalise");
}

void norm_gradient(const NormGradientArgs& args) {
  const NormArgs& forward = args.norm;
  const NormPlan plan(forward, args.dx);
  const Sums partial(plan.device, plan.partial_count());
  plan.with_statistics("sum_parts", partial.first.at(), partial.second.at());

  // One slab's sums for each channel already are the gradients of the shift and the scale.
  const bool is_single = forward.slabs == 1;
  const Sums of_slabs(plan.device, is_single ? 0 : forward.slabs * forward.channels);
  const Buffer sums = is_single ? args.dshift : of_slabs.first.at();
  const Buffer moments = is_single ? args.dscale : of_slabs.second.at();
  plan.in_teams("sum_channels", forward.channels, plan.parts, partial.first.at(),
                partial.second.at(), sums, moments);
  if (!is_single) {
    for (const auto& [of_each_slab, total] :
         {std::pair(sums, args.dshift), {moments, args.dscale}}) {
      reduce({.reduction = Reduction::Sum,
              .dtype = DType::Float32,
              .outer = 1,
              .length = forward.slabs,
              .inner = forward.channels,
              .divisor = 1,
              .in = of_each_slab,
              .out = total});
    }
  }

  if (args.dx.handle == nullptr) return;
  if (!forward.measure)
    return plan.with_statistics("input_gradient", Buffer{}, Buffer{}, args.write, args.dx);
  const Sums corrections(plan.device, forward.slabs * plan.groups);
  plan.in_teams("correct_groups", plan.groups, forward.group_size, forward.scale, sums, moments,
                corrections.first.at(), corrections.second.at());
  const Buffer averages = forward.mean.handle != nullptr ? corrections.first.at() : Buffer{};
  plan.with_statistics("input_gradient", averages, corrections.second.at(), args.write, args.dx);
}

}  // namespace rushlight::opencl
