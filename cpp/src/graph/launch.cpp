#include "graph/launch.h"

#include <array>

#include "rushlight/error.h"

namespace rushlight {
namespace {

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

/// Kernels are plain functions, so they find their list here.
thread_local std::vector<Launch>* noted_launches = nullptr;

template <class Args>
concept Replayable = requires(Args args) { buffers_in(args); };

template <auto Kernel, Replayable Args>
void note(const Args& args) {
  noted_launches->emplace_back([args](const Kernels& kernels, const Placer& place) {
    Args placed = args;
    for (Buffer* buffer : buffers_in(placed)) {
      if (buffer->handle != nullptr) place(*buffer);
    }
    (kernels.*Kernel)(placed);
  });
}

/// Stands for the kernel, whatever its parameters.
template <auto Kernel, class Result>
constexpr auto kNoting = []<class... Args>(Args... args) -> Result {
  if constexpr (requires { note<Kernel>(args...); }) {
    note<Kernel>(args...);
  } else {
    fail(ErrorKind::Unsupported, "freeze: an op calls a kernel that does not list its buffers");
  }
};

}  // namespace

const Kernels& noting_kernels() {
#define RUSHLIGHT_NOTE(result, name, parameters) kNoting<&Kernels::name, result>,
  static constexpr Kernels kKernels{RUSHLIGHT_KERNELS(RUSHLIGHT_NOTE)};
#undef RUSHLIGHT_NOTE
  return kKernels;
}

void note_in(std::vector<Launch>& launches) { noted_launches = &launches; }

}  // namespace rushlight
