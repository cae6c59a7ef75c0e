// Reductions, and the softmax and the losses that are built like them.
#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

/// Work-items that already read side by side, in neighbouring columns, need no team.
Index team_along(const Hardware& hardware, Index length, Index inner) {
  return inner >= 32 ? 1 : team_for(hardware, length);
}

const char* type_of(DType dtype) {
  return dtype == DType::Float32 ? "float" : dtype == DType::Int64 ? "long" : "uchar";
}

template <class... Values>
void launch_softmax(const SoftmaxArgs& args, const char* kernel, const Values&... values) {
  refuse_float64(args.dtype, args.y);
  OpenClDevice& device = device_of(args.y);
  const Index team = team_along(device.hardware, args.length, args.inner);
  const Index rows = args.outer * args.inner;
  launch_teams(device, Source("softmax.cl"), kernel, rows, team, rows, args.length,
               divisor_of(args.inner), args.logarithm, values...);
}

void launch_nll(const NllArgs& args, bool is_gradient) {
  refuse_float64(args.dtype, args.losses);
  OpenClDevice& device = device_of(args.losses);
  device.launch(Source("losses.cl"), "nll", device.items(args.rows), args.rows, args.classes,
                divisor_of(args.inner), static_cast<std::uint64_t>(args.ignored_label), is_gradient,
                args.scores, args.labels, args.class_weights, args.losses, args.row_weights,
                Check{Check::Kind::Label, args.op});
}

}  // namespace

void reduce(const ReduceArgs& args) {
  refuse_float64(args.dtype, args.out);
  OpenClDevice& device = device_of(args.out);
  const bool locates = args.reduction >= Reduction::ArgMax;
  const Index team = team_along(device.hardware, args.length, args.inner);
  // Short parts keep a running sum accurate, and give all units work. Their results are reduced
  // again.
  const bool rounds = args.reduction == Reduction::Sum && args.dtype == DType::Float32;
  const Index longest = team * (rounds ? 32 : device.hardware.is_gpu ? 64 : 256);
  const Index part_length = locates ? std::max<Index>(args.length, 1) : longest;
  const Index parts = std::max<Index>(ceil_div(args.length, part_length), 1);
  const Index count = args.outer * parts * args.inner;

  const DType result = result_of(args.reduction, args.dtype);
  const Source source = Source("reduce.cl")
                            .define("ELEMENT", type_of(args.dtype))
                            .define("FLAGS", args.dtype == DType::Bool ? 1 : 0)
                            .define("T", args.dtype == DType::Float32 ? "float" : "long")
                            .define("RESULT", type_of(result))
                            .define("REDUCTION", static_cast<Index>(args.reduction));
  const auto launch = [&](float divisor, Buffer out) {
    launch_teams(device, source, "reduce", count, team, count, args.length, divisor_of(args.inner),
                 divisor_of(parts), part_length, divisor, args.in, out);
  };
  if (parts == 1) return launch(static_cast<float>(args.divisor), args.out);
  const Temporary partial(device, count * size_of(result));
  launch(1, partial.at());
  reduce({args.reduction, result, args.outer, parts, args.inner, args.divisor, partial.at(),
          args.out});
}

void softmax(const SoftmaxArgs& args) { launch_softmax(args, "softmax", args.x, args.y); }
void softmax_gradient(const SoftmaxArgs& args) {
  launch_softmax(args, "softmax_gradient", args.write, args.x, args.y, args.dy);
}

void nll(const NllArgs& args) { launch_nll(args, false); }
void nll_gradient(const NllArgs& args) { launch_nll(args, true); }

void check_probabilities(const ProbabilityArgs& args) {
  refuse_float64(args.dtype, args.lowest);
  device_of(args.lowest)
      .launch(Source("losses.cl"), "check_probabilities", {1, 1}, args.lowest, args.highest,
              Check{Check::Kind::Probability, args.op, args.role});
}

}  // namespace rushlight::opencl
