// The kernels of a Product in which a work-item has one element of the result.
#include "product_parts.cl"

kernel void add_parts(struct Product product, RESULTS) {
  const int column = (int)get_global_id(0) % product.columns;
  const int row = (int)get_global_id(0) / product.columns % product.rows;
  const int batch = (int)get_global_id(0) / product.columns / product.rows;
  if (batch >= product.batch) return;
  float sum = 0, lost = 0;
  for (int part = 0; part < product.parts; ++part)
    ACCUMULATE(float, sum, lost, partial[PARTIAL_AT(part, batch, row) + column])
  FINISH(sum, batch, OUT_AT(batch, row), column)
}

// For many products too narrow to fill a tile, as in a depthwise convolution. Neighbouring
// work-items take neighbouring products, which there are neighbouring channels.
kernel void multiply_narrow(struct Product product, BUFFER(const float, left),
                            BUFFER(const float, right), RESULTS) {
  int rest = get_global_id(0);
  const int column = rest % product.columns;
  const int batch = (rest /= product.columns) % product.batch;
  const int row = (rest /= product.batch) % product.rows;
  const int part = rest / product.rows;
  if (part >= product.parts) return;
  const Place own = place_of(product.left.free, row);
  left_at += batch * product.left.batch_step + own.offset;
  right_at += batch * product.right.batch_step + place_of(product.right.free, column).offset;

  float sum = 0;
  for (int k = part * product.part_depth; k < min(product.depth, (part + 1) * product.part_depth);
       ++k) {
    const Place step = place_of(product.left.depth, k);
    const float value = IS_INSIDE(own, step) ? left[left_at + step.offset] : product.padding_value;
    sum += value * right[right_at + place_of(product.right.depth, k).offset];
  }
  if (product.parts > 1) {
    partial[PARTIAL_AT(part, batch, row) + column] = sum;
  } else {
    FINISH(sum, batch, OUT_AT(batch, row), column)
  }
}
