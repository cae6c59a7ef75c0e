// A work-item turns one counter into the draws that the CPU makes of it.
typedef uint Word;
typedef ulong DoubleWord;
#include "philox.h"

kernel void reals(int count, ulong seed, ulong stream, int is_normal, float offset, float scale,
                  BUFFER(float, out)) {
  const int counter = get_global_id(0);
  Word words[4];
  philox(seed, stream, counter, words, 1);
  float4 uniform = convert_float4(vload4(0, words) >> 8) * 0x1p-24f;
  if (is_normal) {  // Box and Muller's transform
    const float2 radius = sqrt(-2 * log(1 - uniform.lo));
    const float2 angle = 2 * M_PI_F * uniform.hi;
    uniform = (float4)(radius * cos(angle), radius * sin(angle));
  }
  float draws[4];
  vstore4(fma(uniform, (float4)scale, (float4)offset), 0, draws);
  for (int word = 0; word < 4; ++word) {
    const int i = counter / kCounters * kBlock + word * kCounters + counter % kCounters;
    if (i < count) out[out_at + i] = draws[word];
  }
}

kernel void integers(int count, ulong seed, ulong stream, ulong bound, BUFFER(ulong, out)) {
  const int counter = get_global_id(0);
  Word words[4];
  philox(seed, stream, counter, words, 1);
  for (int word = 0; word < 2; ++word) {
    const int i = counter / kCounters * (kBlock / 2) + word * kCounters + counter % kCounters;
    if (i < count) out[out_at + i] = mul_hi(upsample(words[word], words[word + 2]), bound);
  }
}
