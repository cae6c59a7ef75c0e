// What the kernels of a Product share. The host may define an ACTIVATION.
#include "arithmetic.cl"

typedef struct Place Place;

INLINE Place place_of(struct Axis axis, int index) {
  const int inner = take_digit(&index, axis.inner);
  const int middle = take_digit(&index, axis.middle);
#define MOVED(field)                                                            \
  axis.start.field + index* axis.steps[0].field + middle* axis.steps[1].field + \
      inner* axis.steps[2].field
  return (Place){MOVED(offset), MOVED(y), MOVED(x)};
}

#define IS_INSIDE(a, b) \
  ((uint)((a).y + (b).y) < product.height && (uint)((a).x + (b).x) < product.width)

INLINE float activated(float x, float p, float q) {
#ifdef ACTIVATION
  return ACTIVATION;
#else
  return x;
#endif
}

// With more than one part, the sums go to `partial`, which is [parts, batch, rows, columns].
#define RESULTS \
  BUFFER(const float, bias), BUFFER(const float, addend), BUFFER(float, out), BUFFER(float, partial)
#define PARTIAL_AT(part, batch_index, row) \
  (partial_at + (((part) * product.batch + (batch_index)) * product.rows + (row)) * product.columns)
#define OUT_AT(batch_index, row) \
  ((batch_index) * product.out_batch_step + place_of(product.out_rows, row).offset)

// Completes the sum of one column, in the row of the result that starts at `start`.
#define FINISH(sum, batch_index, start, column)                                            \
  {                                                                                        \
    const int at = (start) + (column) * product.out_column_step;                           \
    float total = (sum);                                                                   \
    if (bias) total += bias[bias_at + (batch_index) * product.bias_batch_step + (column)]; \
    if (addend) total += addend[addend_at + at];                                           \
    out[out_at + at] = activated(total, product.p, product.q);                             \
  }
