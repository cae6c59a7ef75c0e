// How many of a slab's rows belong to a part.
INLINE int rows_in(struct Norm norm, int part) {
  return min(norm.depth, (norm.rows - part * norm.part_step - 1) / norm.row_step + 1);
}
