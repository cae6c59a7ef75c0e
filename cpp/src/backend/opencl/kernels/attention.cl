// A team takes a TILE of queries, and meets the keys a TILE at a time. For the gradients of the
// keys and the values, a team takes a TILE of keys and meets the queries likewise. So nothing is
// written twice at once.
#include "attention_tiles.cl"

TEAM_FUNCTION(float, team_max, fmax(a, b))

#define OPERANDS                                                                      \
  struct Attention a, BUFFER(float, query), BUFFER(float, key), BUFFER(float, value), \
      BUFFER(const uchar, mask), BUFFER(float, out), BUFFER(float, statistics),       \
      BUFFER(const long, draws)

// Of the item, whose head is divided by `group`.
INLINE int offset_of(const struct Attention* a, const struct Stacked* operand, int item,
                     int group) {
  int offset = take_digit(&item, a->stack[3]) / group * operand->strides[3];
#pragma unroll
  for (int axis = 2; axis >= 0; --axis)
    offset += take_digit(&item, a->stack[axis]) * operand->strides[axis];
  return offset;
}

// Of the item's matrix, which has `total` rows.
#define ROWS(name, layout, group, first, total)                                                 \
  ((Rows){name + name##_at + offset_of(&a, &layout, item, group) + (first) * layout.strides[4], \
          layout.strides[4], layout.strides[5], min(TILE, (total) - (first))})
#define QUERY_ROWS(name, layout) ROWS(name, layout, 1, first_query, a.queries)
#define KEY_ROWS(name, layout) ROWS(name, layout, a.group, first_key, a.keys)

// Where some queries of an item meet some keys. A tile's rows are the team's own of the two.
typedef struct {
  bool rows_are_keys;
  int first_query, first_key;
  Rows query, key;
  global const uchar* mask;
  int mask_offset;
  global const long* draws;
} Meeting;

#define MEETING(rows_are_keys)                \
  {rows_are_keys,                             \
   first_query,                               \
   first_key,                                 \
   QUERY_ROWS(query, a.query),                \
   KEY_ROWS(key, a.key),                      \
   mask,                                      \
   mask_at + offset_of(&a, &a.mask, item, 1), \
   draws ? draws + draws_at + item * (a.queries + a.keys) : draws}

#define OWN(m) ((m)->rows_are_keys ? (m)->key : (m)->query)
#define OTHER(m) ((m)->rows_are_keys ? (m)->query : (m)->key)
#define QUERY_AT(m, row, column) ((m)->first_query + ((m)->rows_are_keys ? (column) : (row)))
#define KEY_AT(m, row, column) ((m)->first_key + ((m)->rows_are_keys ? (row) : (column)))

INLINE float bias_of(const struct Attention* a, const Meeting* m, int row, int column) {
  const int i = QUERY_AT(m, row, column), j = KEY_AT(m, row, column);
  if (i >= a->queries || j >= a->keys || (a->is_causal && j > i)) return -INFINITY;
  if (!m->mask) return 0;
  const int at = m->mask_offset + i * a->mask.strides[4] + j * a->mask.strides[5];
  return a->has_bool_mask ? (m->mask[at] ? 0 : -INFINITY) : ((global const float*)m->mask)[at];
}

INLINE float kept_of(const struct Attention* a, const Meeting* m, int row, int column) {
  const int i = QUERY_AT(m, row, column), j = KEY_AT(m, row, column);
  if (!m->draws || i >= a->queries || j >= a->keys) return 1;
  const uint noise = (uint)m->draws[i] * (uint)m->draws[a->queries + j] & NOISE_BITS;
  return noise > (uint)a->dropped ? a->kept_scale : 0;
}

// Whether the mask hides the whole tile.
INLINE bool is_hidden(const struct Attention* a, const Meeting* m, Room room) {
  if (!m->mask) return false;
  float seen = 0;
  SHARE_TILE (row, OWN(m).count, column, 1) seen += bias_of(a, m, row, column) != -INFINITY;
  return team_max(seen, room.left) == 0;
}

INLINE void find_scores(local float* scores, const struct Attention* a, const Meeting* m,
                        Room room) {
  dot_rows(scores, OWN(m), OTHER(m), a->features, room);
  SHARE_TILE (row, OWN(m).count, column, 1) {
    const float bias = bias_of(a, m, row, column);
    AT(scores, row, column) =
        bias == -INFINITY ? bias : fma(AT(scores, row, column), a->scale, bias);
  }
  MEET();
}

// Finds the team's item and the first of its rows, of which each item has `total`.
#define START(first, total)                     \
  NEW_TILE(left);                               \
  NEW_TILE(right);                              \
  NEW_TILE(scores);                             \
  NEW_TILE(weights);                            \
  const Room room = {left, right};              \
  const int tiles = ((total) - 1) / TILE + 1;   \
  const int first = TEAM_NUMBER % tiles * TILE; \
  int item = TEAM_NUMBER / tiles

#define EACH_SEEN_TILE(first_key)                                                           \
  for (int first_key = 0; first_key < a.keys && (!a.is_causal || first_key <= first_query); \
       first_key += TILE)

kernel void attention(OPERANDS) {
  local float tops[TILE], shifts[TILE], fading[TILE], totals[TILE];
  START(first_query, a.queries);
  const Rows result = QUERY_ROWS(out, a.out);
  scale_rows(result, 0, a.value_features);
  SHARE_OUT (row, result.count) tops[row] = -INFINITY, shifts[row] = totals[row] = 0;

  EACH_SEEN_TILE (first_key) {
    const Meeting m = MEETING(false);
    if (is_hidden(&a, &m, room)) continue;
    find_scores(scores, &a, &m, room);
    SHARE_OUT (row, result.count) {
      float top = tops[row];
      for (int column = 0; column < TILE; ++column) top = fmax(top, AT(scores, row, column));
      shifts[row] = top == -INFINITY ? 0 : top;
      fading[row] = exp(tops[row] - shifts[row]);
      tops[row] = top;
    }
    MEET();
    SHARE_TILE (row, result.count, column, 1) {
      AT(scores, row, column) = exp(AT(scores, row, column) - shifts[row]);
      AT(weights, row, column) = AT(scores, row, column) * kept_of(&a, &m, row, column);
    }
    add_rows(result, fading, weights, KEY_ROWS(value, a.value), a.value_features, room);
    SHARE_OUT (row, result.count) {
      float sum = 0;
      for (int column = 0; column < TILE; ++column) sum += AT(scores, row, column);
      totals[row] = fma(totals[row], fading[row], sum);
    }
  }

  SHARE_OUT (row, result.count) {
    totals[row] = totals[row] == 0 ? 0 : 1 / totals[row];
    if (!statistics) continue;
    global float* own = statistics + statistics_at + item * 2 * a.queries + first_query + row;
    own[0] = shifts[row];
    own[a.queries] = totals[row];
  }
  scale_rows(result, totals, a.value_features);
}

// Leaves the weights after dropout, and the scores' gradients. A query's mean is its dout . out.
INLINE void differentiate(local float* weights, local float* dscores, const struct Attention* a,
                          const Meeting* m, Rows dout, Rows value, global const float* statistics,
                          global const float* means, Room room) {
  find_scores(weights, a, m, room);
  dot_rows(dscores, m->rows_are_keys ? value : dout, m->rows_are_keys ? dout : value,
           a->value_features, room);
  SHARE_TILE (row, OWN(m).count, column, 1) {
    if (column >= OTHER(m).count) continue;
    const int i = QUERY_AT(m, row, column);
    const float weight = exp(AT(weights, row, column) - statistics[i]) * statistics[a->queries + i];
    const float kept = kept_of(a, m, row, column);
    AT(weights, row, column) = weight * kept;
    AT(dscores, row, column) =
        weight == 0 ? 0 : weight * (AT(dscores, row, column) * kept - means[i]) * a->scale;
  }
}

#define DIFFERENTIATE(m)                                                                          \
  differentiate(weights, scores, &a, &m, QUERY_ROWS(dout, dout_layout), KEY_ROWS(value, a.value), \
                statistics + statistics_at + item * 2 * a.queries,                                \
                means + means_at + item * a.queries, room)

kernel void query_gradient(OPERANDS, BUFFER(float, means), struct Stacked dout_layout,
                           BUFFER(float, dout), struct Stacked dquery_layout,
                           BUFFER(float, dquery)) {
  START(first_query, a.queries);
  const Rows result = QUERY_ROWS(dquery, dquery_layout);
  scale_rows(result, 0, a.features);
  dot_rows(scores, QUERY_ROWS(dout, dout_layout), QUERY_ROWS(out, a.out), a.value_features, room);
  SHARE_OUT (row, result.count)
    means[means_at + item * a.queries + first_query + row] = AT(scores, row, row);

  EACH_SEEN_TILE (first_key) {
    const Meeting m = MEETING(false);
    if (is_hidden(&a, &m, room)) continue;
    DIFFERENTIATE(m);
    add_rows(result, 0, scores, m.key, a.features, room);
  }
}

kernel void key_gradients(OPERANDS, BUFFER(const float, means), struct Stacked dout_layout,
                          BUFFER(float, dout), struct Stacked dkey_layout, BUFFER(float, dkey),
                          struct Stacked dvalue_layout, BUFFER(float, dvalue)) {
  START(first_key, a.keys);
  item *= a.group;
  const Rows keys = KEY_ROWS(dkey, dkey_layout), values = KEY_ROWS(dvalue, dvalue_layout);
  scale_rows(keys, 0, a.features);
  scale_rows(values, 0, a.value_features);

  for (const int end = item + a.group; item < end; ++item) {
    for (int first_query = a.is_causal ? first_key : 0; first_query < a.queries;
         first_query += TILE) {
      const Meeting m = MEETING(true);
      if (is_hidden(&a, &m, room)) continue;
      DIFFERENTIATE(m);
      add_rows(values, 0, weights, QUERY_ROWS(dout, dout_layout), a.value_features, room);
      add_rows(keys, 0, scores, m.query, a.features, room);
    }
  }
}
