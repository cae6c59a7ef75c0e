// The structs that the host passes to kernels, in what C++ and OpenCL C have in common. Their
// members have one size, so both lay them out alike.
#pragma once

/// For 0 <= n < 2^31, n / value is (mul_hi(n, magic) + n) >> shift (Granlund and Montgomery, 1994).
struct Divisor {
  unsigned magic;
  int shift, value;
};

/// The first bad value that a kernel met. The host raises it at its next read.
struct Fault {
  int check, unused;  ///< 0 for none
  long first, second;
};

/// A Loop, with its innermost axis first. The operands are out, x, y and g.
struct Walk {
  int rank, count;
  struct Divisor shape[6];
  int strides[6][4];
  int dtypes[4];
};

/// Where a number lies: at an offset and, if it belongs to an image, in a row and a column.
struct Place {
  int offset, y, x;
};

/// An axis of a product's operand. An index along it has three digits, such as (image, y, x) for a
/// pixel and (y, x, channel) for a tap. Each digit moves the place by its step.
struct Axis {
  struct Divisor middle, inner;  ///< the digits' ranges
  struct Place start, steps[3];
};

/// A matrix whose element lies at the sum of a place on each axis. It is never written out.
struct Factor {
  struct Axis free, depth;
  int batch_step;
};

/// out[batch, row, column] = activation(bias + addend + the sum over the depth of left * right).
/// Only `left` can be an image, with padding around it.
struct Product {
  int batch, rows, columns, depth;
  struct Factor left, right;
  int height, width;
  float padding_value;
  struct Axis out_rows;
  int out_column_step, out_batch_step, bias_batch_step;
  int parts, part_depth;  ///< a long sum is cut into parts, which are then added in order
  float p, q;             ///< of the activation
};

/// [slabs, rows, channels]. A work-item takes one vector of channels in one part of the rows: up to
/// `depth` of them, from part * part_step on, row_step apart.
struct Norm {
  int slabs, rows, channels, groups;
  struct Divisor vectors, parts, group_size;
  int depth, part_step, row_step;
  int row_stride, channel_stride;
  float epsilon, slope;
};

/// The strides of a stack of matrices: four for the stack, then those of rows and columns.
struct Stacked {
  int strides[6];
};

/// AttentionArgs, without its buffers.
struct Attention {
  struct Divisor stack[4];
  int group, queries, keys, features, value_features;
  int is_causal, has_bool_mask, dropped;
  float scale, kept_scale;
  struct Stacked query, key, value, mask, out;
};

/// What the pooling kernel does with a window.
enum PoolMethod { kSum, kMax, kToWinners };  // NOLINT(performance-enum-size)
