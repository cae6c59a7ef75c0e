// Draws whose parameters are tensors.
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight {

Tensor normal(const Operand& mean, const Operand& deviation, const std::optional<Dims>& shape,
              std::optional<Device> device) {
  const Tensor centre = mean.beside(deviation).detach();
  const Tensor spread = deviation.beside(mean).detach();
  const Dims common = broadcast_shapes("normal", centre.shape(), spread.shape());
  return centre + spread * randn(shape.value_or(common), 0, 1, device.value_or(centre.device()));
}

Tensor bernoulli(const Tensor& p) {
  return to(lt(rand(p.shape(), 0, 1, p.device()), p), p.dtype());
}

Tensor bernoulli_(const Tensor& x, const Operand& p) {
  return copy_(x, lt(rand(x.shape(), 0, 1, x.device()), p));
}

}  // namespace rushlight
