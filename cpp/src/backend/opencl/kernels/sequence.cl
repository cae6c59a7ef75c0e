#pragma OPENCL FP_CONTRACT OFF

kernel void integers(int count, ulong first, ulong step, BUFFER(ulong, out)) {
  const int i = get_global_id(0);
  if (i < count) out[out_at + i] = first + i * step;
}

// A pair of floats stands for their sum, which has nearly a double's digits. This adds a * b to
// one.
INLINE float2 plus_product(float2 sum, float a, float b) {
  const float product = a * b;
  const float total = sum.x + product;
  const float part = total - sum.x;
  return (float2)(total,
                  sum.y + ((sum.x - (total - part)) + (product - part)) + fma(a, b, -product));
}

kernel void reals(int count, float2 first, float2 step, float last, BUFFER(float, out)) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const float2 sum = plus_product(plus_product(first, i & ~0xFFF, step.x), i & 0xFFF, step.x);
  out[out_at + i] = i + 1 == count ? last : sum.x + (sum.y + i * step.y);
}
