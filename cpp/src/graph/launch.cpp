#include "graph/launch.h"

#include "backend/attention.h"
#include "backend/recurrence.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

/// Kernels are plain functions, so they find their list here.
thread_local std::vector<Launch>* noted_launches = nullptr;

template <auto Kernel, class Args>
  requires requires(Args args) { args.list_buffers([](auto&&...) {}); }
void note(const Args& args) {
  noted_launches->emplace_back([args](const Kernels& kernels, const Placer& place) {
    Args placed = args;
    const auto place_one = [&](Buffer& buffer) {
      if (buffer.handle != nullptr) place(buffer);
    };
    placed.list_buffers([&](auto&&... buffers) { (place_one(buffers), ...); });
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
  static constexpr Kernels kKernels{RUSHLIGHT_ALL_KERNELS(RUSHLIGHT_NOTE)};
#undef RUSHLIGHT_NOTE
  return kKernels;
}

void note_in(std::vector<Launch>& launches) { noted_launches = &launches; }

}  // namespace rushlight
