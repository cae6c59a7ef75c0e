// A team reduces one part of the middle axis of [outer, length, inner], into [outer, parts, inner].

enum { RUSHLIGHT_REDUCTIONS };
#define LOCATES (REDUCTION >= ArgMax)

typedef struct {
  T value;
  int position;  // -1 before there is a value
} Candidate;

INLINE Candidate combine(Candidate a, Candidate b) {
  if (REDUCTION == Sum) return (Candidate){a.value + b.value, 0};
  if (a.position < 0 || b.position < 0) return a.position < 0 ? b : a;
  const bool a_is_nan = a.value != a.value;
  const bool b_is_nan = b.value != b.value;
  if (a.value == b.value || (a_is_nan && b_is_nan)) return a.position < b.position ? a : b;
  const bool wants_greater = REDUCTION == (LOCATES ? ArgMax : Max);
  return a_is_nan || (wants_greater ? a.value > b.value : a.value < b.value) ? a : b;
}

TEAM_FUNCTION(Candidate, team_combine, combine(a, b))

kernel void reduce(int count, int length, struct Divisor inner, struct Divisor parts,
                   int part_length, float divisor, BUFFER(const ELEMENT, in), BUFFER(RESULT, out)) {
  local Candidate shared[TEAM];
  int outer = TEAM_NUMBER;
  if (TEAM == 1 && outer >= count) return;
  in += in_at + take_digit(&outer, inner);
  const int first = take_digit(&outer, parts) * part_length;
  const int last = min(length, first + part_length);
  Candidate best = {0, -1};
  for (int i = first + MEMBER; i < last; i += TEAM) {
    const T value = in[(outer * length + i) * inner.value];
    best = combine(best, (Candidate){FLAGS ? value != 0 : value, i});
  }
  best = team_combine(best, shared);
  if (MEMBER != 0) return;
  if (divisor != 1) best.value /= divisor;
  out[out_at + TEAM_NUMBER] = LOCATES ? (RESULT)best.position : (RESULT)best.value;
}
