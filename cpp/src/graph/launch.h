#pragma once

#include <array>
#include <variant>

#include "backend/kernels.h"

namespace rushlight {

/// One call of a kernel, kept for later.
template <class Args>
struct LaunchOf {
  void (*Kernels::*kernel)(const Args&);
  Args args;
};

/// Of any kernel that a forward pass can reach.
using Launch =
    std::variant<LaunchOf<MapArgs>, LaunchOf<CopyArgs>, LaunchOf<SequenceArgs>,
                 LaunchOf<OffsetsArgs>, LaunchOf<IndexedArgs>, LaunchOf<SortArgs>,
                 LaunchOf<ReduceArgs>, LaunchOf<MatmulArgs>, LaunchOf<ConvArgs>, LaunchOf<PoolArgs>,
                 LaunchOf<NormArgs>, LaunchOf<SoftmaxArgs>, LaunchOf<NllArgs>>;

// The buffers among a kernel's arguments.

template <class Args>
  requires requires(Args args) { args.loop; }
auto buffers_in(Args& args) {
  auto& [out, x, y, g] = args.loop.operands;
  return std::array{&out.buffer, &x.buffer, &y.buffer, &g.buffer};
}
inline auto buffers_in(SequenceArgs& args) { return std::array{&args.out}; }
inline auto buffers_in(SortArgs& args) { return std::array{&args.in, &args.out}; }
inline auto buffers_in(ReduceArgs& args) { return std::array{&args.in, &args.out}; }
inline auto buffers_in(MatmulArgs& args) {
  return std::array{&args.left.buffer, &args.right.buffer, &args.bias, &args.out,
                    &args.fusion.addend};
}
inline auto buffers_in(ConvArgs& args) {
  return std::array{&args.in, &args.weight, &args.out, &args.bias, &args.fusion.addend};
}
inline auto buffers_in(PoolArgs& args) { return std::array{&args.in, &args.out, &args.winners}; }
inline auto buffers_in(NormArgs& args) {
  return std::array{&args.mean, &args.variance, &args.scale, &args.shift, &args.x, &args.y};
}
inline auto buffers_in(SoftmaxArgs& args) { return std::array{&args.x, &args.y, &args.dy}; }
inline auto buffers_in(NllArgs& args) {
  return std::array{&args.scores, &args.labels, &args.class_weights, &args.losses,
                    &args.row_weights};
}

}  // namespace rushlight
