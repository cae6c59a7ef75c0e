#include "graph/shapes_only.h"

#include "backend/backend.h"

namespace rushlight {
namespace {

template <class Result>
constexpr auto kIdle = []<class... Args>(Args... /*args*/) { return Result(); };

#define RUSHLIGHT_IDLE(result, name, parameters) kIdle<result>,
constexpr Kernels kIdleKernels{RUSHLIGHT_ALL_KERNELS(RUSHLIGHT_IDLE)};
#undef RUSHLIGHT_IDLE

class HollowBackend final : public Backend {
  std::string name() const override { return "hollow"; }
  void* allocate(Index /*bytes*/) override { return this; }
  void release(void* /*handle*/, Index /*bytes*/) noexcept override {}
  const Kernels& kernels() const override { return kIdleKernels; }
};

}  // namespace

Device hollow_device() {
  static auto* const backend = new HollowBackend;  // threads may outlive statics
  return Device(*backend);
}

std::vector<Tensor> hollow(Inputs tensors) {
  std::vector<Tensor> all(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].defined()) continue;
    const Array& real = tensors[i].array();
    all[i] = Tensor(Array::empty({0}, real.dtype(), hollow_device())
                        .window(real.shape(), real.strides(), real.offset()));
  }
  return all;
}

Tensor uninitialised_like(const Tensor& result, Device device) {
  return Tensor(Array::empty(result.shape(), result.dtype(), device)
                    .window(result.shape(), result.array().strides(), 0));
}

}  // namespace rushlight
