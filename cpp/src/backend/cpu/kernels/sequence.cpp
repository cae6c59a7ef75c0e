#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

void sequence(const SequenceArgs& arguments) {
  parallel_ranges(arguments.count, cycles_for(1, 4), [&](Range range) {
    const SequenceArgs args = arguments;  // a copy that the stores cannot alias
    if (args.dtype == DType::Int64) {
      auto* out = data<Index>(args.out);
      for (Index i = range.first; i < range.last; ++i) out[i] = args.first + i * args.step;
      return;
    }
    float* out = data(args.out);
    for (Index i = range.first; i < range.last; ++i)
      out[i] = static_cast<float>(args.real_first + static_cast<double>(i) * args.real_step);
    if (range.last == args.count) out[args.count - 1] = static_cast<float>(args.real_last);
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
