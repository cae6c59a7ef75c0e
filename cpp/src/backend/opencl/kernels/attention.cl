// A team takes one query, and meets the keys a TILE at a time: its members share out the keys to
// score them, and then the features to add up the values. For the gradients of the keys and the
// values, a team takes one key and meets the queries likewise. So nothing is written twice at once.

TEAM_FUNCTION(float, team_max, fmax(a, b))

#if TEAM == 1
#define TEAM_MEMORY private
#define MEET()
#else
#define TEAM_MEMORY local
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define SHARE_OUT(i, count) for (int i = MEMBER; i < (count); i += TEAM)

#define OPERANDS                                                                                \
  int rows, struct Attention a, BUFFER(float, query), BUFFER(float, key), BUFFER(float, value), \
      BUFFER(const uchar, mask), BUFFER(float, out), BUFFER(float, statistics),                 \
      BUFFER(const long, draws)

// An item's matrix. Its rows and columns are a Stacked's last two axes.
typedef struct {
  global float* data;
  int row_stride, column_stride;
} Matrix;

// Of the item, whose head is divided by `group`.
INLINE int offset_of(const struct Attention* a, const struct Stacked* operand, int item,
                     int group) {
  int offset = take_digit(&item, a->stack[3]) / group * operand->strides[3];
  for (int axis = 2; axis >= 0; --axis)
    offset += take_digit(&item, a->stack[axis]) * operand->strides[axis];
  return offset;
}

#define MATRIX(name, layout, group)                                                    \
  ((Matrix){name + name##_at + offset_of(&a, &layout, item, group), layout.strides[4], \
            layout.strides[5]})

INLINE float dot_rows(Matrix left, int i, Matrix right, int j, int columns) {
  global const float *x = left.data + i * left.row_stride, *y = right.data + j * right.row_stride;
  float sum = 0;
  for (int c = 0; c < columns; ++c)
    sum = fma(x[c * left.column_stride], y[c * right.column_stride], sum);
  return sum;
}

// Each member owns the same columns of `to` throughout.
INLINE void clear_row(global float* to, int columns) {
  SHARE_OUT (c, columns) to[c] = 0;
}

// to = to * fading + the weighted sum of `count` rows.
INLINE void add_rows(global float* to, float fading, TEAM_MEMORY const float* weights, Matrix from,
                     int first, int count, int columns) {
  MEET();
  SHARE_OUT (c, columns) {
    global const float* column = from.data + first * from.row_stride + c * from.column_stride;
    float sum = 0;
    for (int j = 0; j < count; ++j) sum = fma(weights[j], column[j * from.row_stride], sum);
    to[c] = fma(to[c], fading, sum);
  }
  MEET();
}

// One item's operands.
typedef struct {
  Matrix query, key, value;
  global const uchar* mask;
  int mask_offset;
  global const long* draws;
} Head;

#define HEAD                                  \
  {MATRIX(query, a.query, 1),                 \
   MATRIX(key, a.key, a.group),               \
   MATRIX(value, a.value, a.group),           \
   mask,                                      \
   mask_at + offset_of(&a, &a.mask, item, 1), \
   draws ? draws + draws_at + item * (a.queries + a.keys) : draws}

INLINE float score_of(const struct Attention* a, const Head* head, int i, int j) {
  float bias = 0;
  if (head->mask) {
    const int at = head->mask_offset + i * a->mask.strides[4] + j * a->mask.strides[5];
    bias =
        a->has_bool_mask ? (head->mask[at] ? 0 : -INFINITY) : ((global const float*)head->mask)[at];
  }
  if (bias == -INFINITY) return bias;
  return fma(dot_rows(head->query, i, head->key, j, a->features), a->scale, bias);
}

INLINE float kept_of(const struct Attention* a, const Head* head, int i, int j) {
  if (!head->draws) return 1;
  const uint noise = (uint)head->draws[i] * (uint)head->draws[a->queries + j] & NOISE_BITS;
  return noise > (uint)a->dropped ? a->kept_scale : 0;
}

kernel void attention(OPERANDS) {
  local float shared[TEAM];
  TEAM_MEMORY float weights[TILE];
  if (TEAM == 1 && TEAM_NUMBER >= rows) return;
  const int item = TEAM_NUMBER / a.queries, i = TEAM_NUMBER % a.queries;
  const Head head = HEAD;
  global float* result = MATRIX(out, a.out, 1).data + i * a.out.strides[4];
  clear_row(result, a.value_features);

  const int seen = a.is_causal ? min(i + 1, a.keys) : a.keys;
  float top = -INFINITY, shift = 0, total = 0;
  for (int first = 0; first < seen; first += TILE) {
    const int count = min(TILE, seen - first);
    float new_top = top, own = 0;
    SHARE_OUT (j, count) new_top = fmax(new_top, weights[j] = score_of(&a, &head, i, first + j));
    new_top = team_max(new_top, shared);
    shift = new_top == -INFINITY ? 0 : new_top;
    SHARE_OUT (j, count) {
      const float weight = exp(weights[j] - shift);
      own += weight;
      weights[j] = weight * kept_of(&a, &head, i, first + j);
    }
    const float sum = team_sum(own, shared), fading = exp(top - shift);
    add_rows(result, fading, weights, head.value, first, sum == 0 ? 0 : count, a.value_features);
    total = fma(total, fading, sum);
    top = new_top;
  }
  const float inverse = total == 0 ? 0 : 1 / total;
  SHARE_OUT (c, a.value_features) result[c] *= inverse;
  if (!statistics || MEMBER > 0) return;
  statistics += statistics_at + item * 2 * a.queries + i;
  statistics[0] = shift;
  statistics[a.queries] = inverse;
}

// The weight after dropout, and the gradient of the score. `mean` is dout . out for that query.
INLINE float2 differentiate(const struct Attention* a, const Head* head, Matrix dout,
                            global const float* statistics, float mean, int i, int j) {
  const float weight = exp(score_of(a, head, i, j) - statistics[i]) * statistics[a->queries + i];
  if (weight == 0) return 0;
  const float kept = kept_of(a, head, i, j);
  const float dweight = dot_rows(dout, i, head->value, j, a->value_features) * kept;
  return (float2)(weight * kept, weight * (dweight - mean) * a->scale);
}

kernel void query_gradient(OPERANDS, BUFFER(float, means), struct Stacked dout_layout,
                           BUFFER(float, dout), struct Stacked dquery_layout,
                           BUFFER(float, dquery)) {
  TEAM_MEMORY float dscores[TILE];
  if (TEAM == 1 && TEAM_NUMBER >= rows) return;
  const int item = TEAM_NUMBER / a.queries, i = TEAM_NUMBER % a.queries;
  const Head head = HEAD;
  const Matrix slopes = MATRIX(dout, dout_layout, 1);
  const float mean = dot_rows(slopes, i, MATRIX(out, a.out, 1), i, a.value_features);
  if (MEMBER == 0) means[means_at + TEAM_NUMBER] = mean;
  statistics += statistics_at + item * 2 * a.queries;
  global float* result = MATRIX(dquery, dquery_layout, 1).data + i * dquery_layout.strides[4];
  clear_row(result, a.features);

  const int seen = a.is_causal ? min(i + 1, a.keys) : a.keys;
  for (int first = 0; first < seen; first += TILE) {
    const int count = min(TILE, seen - first);
    SHARE_OUT (j, count)
      dscores[j] = differentiate(&a, &head, slopes, statistics, mean, i, first + j).y;
    add_rows(result, 1, dscores, head.key, first, count, a.features);
  }
}

kernel void key_gradients(OPERANDS, BUFFER(const float, means), struct Stacked dout_layout,
                          BUFFER(float, dout), struct Stacked dkey_layout, BUFFER(float, dkey),
                          struct Stacked dvalue_layout, BUFFER(float, dvalue)) {
  TEAM_MEMORY float weights[TILE], dscores[TILE];
  if (TEAM == 1 && TEAM_NUMBER >= rows) return;
  int item = TEAM_NUMBER / a.keys * a.group;
  const int j = TEAM_NUMBER % a.keys;
  global float* key_row = MATRIX(dkey, dkey_layout, a.group).data + j * dkey_layout.strides[4];
  global float* value_row =
      MATRIX(dvalue, dvalue_layout, a.group).data + j * dvalue_layout.strides[4];
  clear_row(key_row, a.features);
  clear_row(value_row, a.value_features);

  for (const int end = item + a.group; item < end; ++item) {
    const Head head = HEAD;
    const Matrix slopes = MATRIX(dout, dout_layout, 1);
    global const float* own_statistics = statistics + statistics_at + item * 2 * a.queries;
    for (int first = a.is_causal ? j : 0; first < a.queries; first += TILE) {
      const int count = min(TILE, a.queries - first);
      SHARE_OUT (i, count) {
        const float mean = means[means_at + item * a.queries + first + i];
        const float2 both = differentiate(&a, &head, slopes, own_statistics, mean, first + i, j);
        weights[i] = both.x, dscores[i] = both.y;
      }
      add_rows(value_row, 1, weights, slopes, first, count, a.value_features);
      add_rows(key_row, 1, dscores, head.query, first, count, a.features);
    }
  }
}
