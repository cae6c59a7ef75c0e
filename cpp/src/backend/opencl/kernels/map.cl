// out = EXPRESSION, for each element. With DENSE, all operands are floats that lie side by side.
#include "arithmetic.cl"
#include "elements.cl"

#ifdef REAL_ARITHMETIC
typedef Real Number;
#define number_of real_of
#define bits_of bits_of_real
#else
typedef Integer Number;
#define number_of integer_of
#define bits_of bits_of_integer
#endif

INLINE Number evaluate(Number x, Number y, Number g, float p, float q) { return EXPRESSION; }

#if DENSE
#define LOAD(data, operand) ((global const float*)data)[data##_at + index]
#define STORE(value) ((global float*)out)[out_at + index] = (value)
#else
#define LOAD(data, operand) \
  number_of(load_bits(data, walk.dtypes[operand], data##_at + at.s##operand), walk.dtypes[operand])
#define STORE(value) store_bits(out, walk.dtypes[0], out_at + at.s0, bits_of(value, walk.dtypes[0]))
#endif

#ifdef DIVIDES
#define IF_CHECKED , CHECKED
#else
#define IF_CHECKED
#endif

kernel void map(struct Walk walk, float p, float q, int adds, BUFFER(uchar, out),
                BUFFER(const uchar, x), BUFFER(const uchar, y), BUFFER(const uchar, g) IF_CHECKED) {
  const int index = get_global_id(0);
  if (index >= walk.count) return;
  const int4 at = DENSE ? 0 : offsets_of(walk, index);
#ifdef DIVIDES
  if (LOAD(y, 2) == 0) report(fault, check, 0, 0);
#endif
  const Number value = evaluate(x ? LOAD(x, 1) : 0, y ? LOAD(y, 2) : 0, g ? LOAD(g, 3) : 0, p, q);
  STORE(adds ? LOAD(out, 0) + value : value);
}
