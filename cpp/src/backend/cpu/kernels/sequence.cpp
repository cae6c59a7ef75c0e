#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

template <class T>
void store_reals(const SequenceArgs& args, Range range) {
  T* out = data<T>(args.out);
  for (Index i = range.first; i < range.last; ++i)
    out[i] = static_cast<T>(args.real_first + static_cast<double>(i) * args.real_step);
  if (range.last == args.count) out[args.count - 1] = static_cast<T>(args.real_last);
}

}  // namespace

void sequence(const SequenceArgs& arguments) {
  parallel_ranges(arguments.count, cycles_for(1, 4), [&](Range range) {
    const SequenceArgs args = arguments;  // a copy that the stores cannot alias
    if (args.dtype == DType::Float32) return store_reals<float>(args, range);
    if (args.dtype == DType::Float64) return store_reals<double>(args, range);
    auto* out = data<Index>(args.out);
    for (Index i = range.first; i < range.last; ++i) out[i] = args.first + i * args.step;
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
