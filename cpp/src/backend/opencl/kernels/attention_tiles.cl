// What a team does with square tiles in local memory. A function that takes a Room waits for what
// the members wrote before, and for its own writes.

#if TEAM == 1
#define MEET()
#else
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#define PITCH (TILE + LANES)  // which spreads a column over the banks of local memory
#define NEW_TILE(name) local float name[TILE * PITCH] __attribute__((aligned(64)))
#define AT(tile, row, column) (tile)[(row) * PITCH + (column)]
#define VEC_AT(tile, row, column) (*(local Vec*)&AT(tile, row, column))

#define SHARE_OUT(i, count) for (int i = MEMBER; i < (count); i += TEAM)
// Shares out the first rows of a tile, `width` columns at a time.
#define SHARE_TILE(row, rows, column, width)                                         \
  for (int at = MEMBER * (width), row = at / TILE, column = at % TILE; row < (rows); \
       at += TEAM * (width), row = at / TILE, column = at % TILE)

// Up to TILE rows of a matrix.
typedef struct {
  global float* data;
  int row_stride, column_stride, count;
} Rows;

#define ELEMENT(rows, row, column) \
  (rows).data[(row) * (rows).row_stride + (column) * (rows).column_stride]

// Copies the columns from `first` on, with zeros beyond the matrix's `columns`.
INLINE void stage(local float* tile, bool transposes, Rows from, int first, int columns) {
  SHARE_TILE (row, transposes ? TILE : from.count, column, 1) {
    const bool exists = row < from.count && first + column < columns;
    const float value = exists ? ELEMENT(from, row, first + column) : 0;
    AT(tile, transposes ? column : row, transposes ? row : column) = value;
  }
}

INLINE Vec product_at(local float* left, local float* right, int depth, int row, int column) {
  Vec sum = 0;
#pragma unroll 4
  for (int k = 0; k < depth; ++k) sum = fma(AT(left, row, k), VEC_AT(right, k, column), sum);
  return sum;
}

// Two tiles for the functions' own use.
typedef struct {
  local float *left, *right;
} Room;

// to[i, j] = left[i] . right[j]
INLINE void dot_rows(local float* to, Rows left, Rows right, int columns, Room room) {
  for (int first = 0; first < max(columns, 1); first += TILE) {
    MEET();
    stage(room.left, false, left, first, columns);
    stage(room.right, true, right, first, columns);
    MEET();
    SHARE_TILE (row, left.count, column, LANES) {
      const Vec sum = product_at(room.left, room.right, min(TILE, columns - first), row, column);
      VEC_AT(to, row, column) = first > 0 ? VEC_AT(to, row, column) + sum : sum;
    }
  }
  MEET();
}

// to[i] = to[i] * fading[i] + the sum of weights[i, j] * from[j]. Without `fading`, it is 1.
INLINE void add_rows(Rows to, local float* fading, local float* weights, Rows from, int columns,
                     Room room) {
  for (int first = 0; first < columns; first += TILE) {
    MEET();
    stage(room.right, false, from, first, columns);
    MEET();
    SHARE_TILE (row, to.count, column, LANES)
      VEC_AT(room.left, row, column) = product_at(weights, room.right, from.count, row, column);
    MEET();
    SHARE_TILE (row, to.count, column, 1) {
      if (first + column >= columns) continue;
      global float* total = &ELEMENT(to, row, first + column);
      *total = fma(*total, fading ? fading[row] : 1, AT(room.left, row, column));
    }
  }
  MEET();
}

// Multiplies each row by its factor or, without factors, clears it.
INLINE void scale_rows(Rows rows, local float* factors, int columns) {
  MEET();
  SHARE_OUT (i, rows.count * columns) {
    global float* element = &ELEMENT(rows, i / columns, i % columns);
    *element = factors ? *element * factors[i / columns] : 0;
  }
}
