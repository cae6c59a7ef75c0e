// The tiled product, behind matrix products and all three passes of convolution.
//
// A work-group of GROUP_ROWS x GROUP_COLUMNS items has one tile of the result, and each item keeps
// ITEM_ROWS x ITEM_VECTORS vectors of it in registers. The group copies DEPTH steps of both factors
// to local memory at a time, finding each element's place as it goes. It reads a factor along the
// axis that is dense in memory (LEFT_ALONG_DEPTH, RIGHT_ALONG_DEPTH), in runs of LEFT_RUN or
// RIGHT_RUN floats.
#include "product_parts.cl"

#define ITEMS (GROUP_ROWS * GROUP_COLUMNS)
#define TILE_ROWS (GROUP_ROWS * ITEM_ROWS)
#define TILE_COLUMNS (GROUP_COLUMNS * ITEM_VECTORS * LANES)

typedef JOIN(float, LEFT_RUN) LeftRun;
typedef JOIN(float, RIGHT_RUN) RightRun;

// The left tile keeps its factor's layout. The padding and the order of an item's rows spread a
// group's reads over the banks of local memory.
#if LEFT_ALONG_DEPTH
#define LEFT_PITCH (DEPTH + (LEFT_RUN > 4 ? LEFT_RUN : 4))
#define LEFT_LINES TILE_ROWS
#define LEFT_AT(row, k) ((row) * LEFT_PITCH + (k))
#define OWN_ROW(i) ((i) * GROUP_ROWS + item / GROUP_COLUMNS)
#else
#define LEFT_PITCH TILE_ROWS
#define LEFT_LINES DEPTH
#define LEFT_AT(row, k) ((k) * LEFT_PITCH + (row))
#define OWN_ROW(i) (item / GROUP_COLUMNS * ITEM_ROWS + (i))
#endif
#define RIGHT_PITCH (TILE_COLUMNS + RIGHT_ALONG_DEPTH * LANES)
#define OWN_COLUMN(j) (((j) * GROUP_COLUMNS + item % GROUP_COLUMNS) * LANES)

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
#define SHARED(i, count) for (int i = item; i < (count); i += ITEMS)
// Shares out a tile of `lines` x `length` floats, of which `used_lines` x `used_length` are needed.
#define TURNS(floats, run) (((floats) / (run) - 1) / ITEMS + 1)
#if IS_GPU  // Neighbouring items take neighbouring runs.
#define SHARED_RUNS(line, lines, used_lines, along, length, used_length, run) \
  UNROLLED (turn, TURNS((lines) * (length), run))                             \
    for (int first = (turn * ITEMS + item) * (run), line = first / (length),  \
             along = first % (length), once = 1;                              \
         once && line < (used_lines) && along < (used_length); once = 0)
#else
#define SHARED_RUNS(line, lines, used_lines, along, length, used_length, run) \
  SHARED (line, used_lines)                                                   \
    for (int along = 0; along < (used_length); along += (run))
#endif

#if LEFT_ALONG_DEPTH
#define EACH_LEFT(steps) SHARED_RUNS (row, TILE_ROWS, TILE_ROWS, k, DEPTH, steps, LEFT_RUN)
#else
#define EACH_LEFT(steps) SHARED_RUNS (k, DEPTH, steps, row, TILE_ROWS, TILE_ROWS, LEFT_RUN)
#endif
#define LEFT_VALUES(side)                                                                    \
  (IS_INSIDE(rows[row], left_steps[side][k])                                                 \
       ? *(global const LeftRun*)(left +                                                     \
                                  (left_at + rows[row].offset + left_steps[side][k].offset)) \
       : (LeftRun)product.padding_value)
#define PUT_LEFT(values) *(local LeftRun*)(left_tile + LEFT_AT(row, k)) = (values)

#define RIGHT_VALUES(side) \
  *(global const RightRun*)(right + (right_at + columns[column] + right_steps[side][k]))
#if RIGHT_ALONG_DEPTH
#define EACH_RIGHT(steps) \
  SHARED_RUNS (column, TILE_COLUMNS, TILE_COLUMNS, k, DEPTH, steps, RIGHT_RUN)
#define PUT_RIGHT(values)                                                          \
  {                                                                                \
    float lanes[RIGHT_RUN];                                                        \
    store_floats(RIGHT_RUN, lanes, values);                                        \
    UNROLLED (i, RIGHT_RUN) right_tile[(k + i) * RIGHT_PITCH + column] = lanes[i]; \
  }
#else
#define EACH_RIGHT(steps) \
  SHARED_RUNS (k, DEPTH, steps, column, TILE_COLUMNS, TILE_COLUMNS, RIGHT_RUN)
#define PUT_RIGHT(values) *(local RightRun*)(right_tile + k * RIGHT_PITCH + column) = (values)
#endif

// Notes where the steps from `start` on lie, in one side of the two tables.
#define FIND_STEPS(side, start)                                               \
  SHARED (k, min(DEPTH, end - (start))) {                                     \
    left_steps[side][k] = place_of(product.left.depth, (start) + k);          \
    right_steps[side][k] = place_of(product.right.depth, (start) + k).offset; \
  }

#define ALIGNED __attribute__((aligned(64)))

#define ADD_STEP(k)                                                               \
  {                                                                               \
    Vec factors[ITEM_VECTORS];                                                    \
    UNROLLED (j, ITEM_VECTORS)                                                    \
      factors[j] = *(local Vec*)(right_tile + (k) * RIGHT_PITCH + OWN_COLUMN(j)); \
    UNROLLED (i, ITEM_ROWS) {                                                     \
      const float value = left_tile[LEFT_AT(OWN_ROW(i), k)];                      \
      UNROLLED (j, ITEM_VECTORS) sums[i][j] += value * factors[j];                \
    }                                                                             \
  }

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void multiply(struct Product product,
                                                                        BUFFER(const float, left),
                                                                        BUFFER(const float, right),
                                                                        RESULTS) {
  local float left_tile[LEFT_LINES * LEFT_PITCH] ALIGNED;
  local float right_tile[DEPTH * RIGHT_PITCH] ALIGNED;
  local Place rows[TILE_ROWS], left_steps[1 + IS_GPU][DEPTH];
  local int columns[TILE_COLUMNS], right_steps[1 + IS_GPU][DEPTH];

  const int item = get_local_id(0);
  const int across = (product.columns - 1) / TILE_COLUMNS + 1;
  const int down = (product.rows - 1) / TILE_ROWS + 1;
  int group = get_group_id(0);
  const int first_column = group % across * TILE_COLUMNS;
  const int first_row = (group /= across) % down * TILE_ROWS;
  const int batch = (group /= down) % product.batch;
  const int part = group / product.batch;
  const int end = min(product.depth, (part + 1) * product.part_depth);
  left_at += batch * product.left.batch_step, right_at += batch * product.right.batch_step;

  // Beyond the edges, a tile repeats the factors' first row and column. Those sums are dropped.
  SHARED (i, TILE_ROWS)
    rows[i] = place_of(product.left.free, first_row + i < product.rows ? first_row + i : 0);
  SHARED (i, TILE_COLUMNS)
    columns[i] =
        place_of(product.right.free, first_column + i < product.columns ? first_column + i : 0)
            .offset;

  Vec sums[ITEM_ROWS][ITEM_VECTORS];
  UNROLLED (i, ITEM_ROWS * ITEM_VECTORS) sums[i / ITEM_VECTORS][i % ITEM_VECTORS] = 0;

  int start = part * product.part_depth;
#if IS_GPU  // The next tiles are on their way to registers while these are multiplied.
  LeftRun next_left[TURNS(TILE_ROWS * DEPTH, LEFT_RUN)];
  RightRun next_right[TURNS(TILE_COLUMNS * DEPTH, RIGHT_RUN)];
  FIND_STEPS(0, start)
  for (int side = 0, steps = 0; start < end + DEPTH; start += DEPTH, side ^= 1) {
    EACH_LEFT (steps) PUT_LEFT(next_left[turn]);
    EACH_RIGHT (steps) PUT_RIGHT(next_right[turn]);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next_steps = min(DEPTH, end - start);
    EACH_LEFT (next_steps) next_left[turn] = LEFT_VALUES(side);
    EACH_RIGHT (next_steps) next_right[turn] = RIGHT_VALUES(side);
    FIND_STEPS(side ^ 1, start + DEPTH)
    if (steps == DEPTH) {
      UNROLLED (k, DEPTH) ADD_STEP(k)
    } else {
      for (int k = 0; k < steps; ++k) ADD_STEP(k)
    }
    steps = next_steps;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#else
  for (; start < end; start += DEPTH) {
    const int steps = min(DEPTH, end - start);
    FIND_STEPS(0, start)
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_LEFT (steps) PUT_LEFT(LEFT_VALUES(0));
    EACH_RIGHT (steps) PUT_RIGHT(RIGHT_VALUES(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < steps; ++k) ADD_STEP(k)
  }
#endif

  // A loop over a copy keeps this code short, and the sums themselves in registers.
  float results[ITEM_ROWS * ITEM_VECTORS][LANES];
  UNROLLED (i, ITEM_ROWS * ITEM_VECTORS)
    store_lanes(results[i], sums[i / ITEM_VECTORS][i % ITEM_VECTORS]);
  for (int i = 0; i < ITEM_ROWS * ITEM_VECTORS; ++i) {
    const int row = first_row + OWN_ROW(i / ITEM_VECTORS);
    const int column = first_column + OWN_COLUMN(i % ITEM_VECTORS);
    const int lanes = row < product.rows ? min(LANES, product.columns - column) : 0;
    if (lanes <= 0) continue;
    if (product.parts > 1) {
      for (int lane = 0; lane < lanes; ++lane)
        partial[PARTIAL_AT(part, batch, row) + column + lane] = results[i][lane];
      continue;
    }
    const int row_start = OUT_AT(batch, row);
#ifndef ACTIVATION
    if (lanes == LANES && product.out_column_step == 1) {
      Vec total = load_lanes(results[i]);
      if (bias) total += load_lanes(bias + bias_at + batch * product.bias_batch_step + column);
      if (addend) total += load_lanes(addend + addend_at + row_start + column);
      store_lanes(out + out_at + row_start + column, total);
      continue;
    }
#endif
    for (int lane = 0; lane < lanes; ++lane)
      FINISH(results[i][lane], batch, row_start, column + lane)
  }
}
