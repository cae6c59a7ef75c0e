// Draws whose parameters are tensors.
#include "ops/promotion.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight {

Tensor normal(const Operand& mean, const Operand& deviation, const std::optional<Dims>& shape,
              std::optional<Device> device, std::optional<DType> dtype) {
  // Two numbers take the dtype that is asked for.
  const Tensor model(Array::empty({}, dtype.value_or(DType::Float32)));
  const Tensor centre = mean.beside(deviation.number() ? model : deviation).detach();
  const Tensor spread = deviation.beside(mean.number() ? model : mean).detach();
  const Dims common = broadcast_shapes("normal", centre.shape(), spread.shape());
  const DType real = dtype.value_or(real_dtype(promote(centre.array(), spread.array())));
  const Tensor draws = randn(shape.value_or(common), 0, 1, device.value_or(centre.device()), real);
  return contiguous(to(centre + spread * to(draws, computed_as(real)), real));
}

Tensor bernoulli(const Tensor& p) {
  return to(lt(rand(p.shape(), 0, 1, p.device()), p), p.dtype());
}

Tensor bernoulli_(const Tensor& x, const Operand& p) {
  return copy_(x, lt(rand(x.shape(), 0, 1, x.device()), p));
}

}  // namespace rushlight
