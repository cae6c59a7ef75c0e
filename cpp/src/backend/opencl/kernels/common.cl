// Comes before every other file, after the macros that the host defines.
#include "layouts.h"

// A Buffer. The kernel adds the offset to the pointer, which is null for an absent operand.
#define BUFFER(type, name) global type *name, int name##_at

// A call would copy its structs, for every work-item.
#define INLINE static inline __attribute__((always_inline))

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define LOAD_OF(count) vload##count
#define STORE_OF(count) vstore##count
#define load_floats(count, from) LOAD_OF(count)(0, from)
#define store_floats(count, to, value) STORE_OF(count)(value, 0, to)
#define float1 float
#define vload1(i, from) (from)[i]
#define vstore1(value, i, to) ((to)[i] = (value))

// The host chooses LANES so that vectors in global memory are aligned.
#ifdef LANES
typedef JOIN(float, LANES) Vec;
#define VEC(address) (*(global Vec*)(address))
#define load_lanes(from) load_floats(LANES, from)
#define store_lanes(to, value) store_floats(LANES, to, value)
#endif

// Returns the last digit of *index, and leaves the others.
INLINE int take_digit(int* index, struct Divisor range) {
  const int rest = (mul_hi((uint)*index, range.magic) + *index) >> range.shift;
  const int digit = *index - rest * range.value;
  *index = rest;
  return digit;
}

// Adds to a sum of floats or vectors that may be long. `lost` starts at 0, and carries the rounding
// error along (Kahan, 1965).
#define ACCUMULATE(T, sum, lost, term)                       \
  {                                                          \
    const T corrected = (term) + lost;                       \
    const T next = sum + corrected;                          \
    lost = isfinite(next) ? corrected - (next - sum) : (T)0; \
    sum = next;                                              \
  }

// The last parameters of a kernel that can meet a bad value.
#define CHECKED global struct Fault *fault, int check

INLINE void report(CHECKED, long first, long second) {
  if (atomic_cmpxchg(&fault->check, 0, check) != 0) return;
  fault->first = first;
  fault->second = second;
}

// TEAM work-items share one sum. A team of more than one is a whole work-group.
#ifdef TEAM
#define TEAM_NUMBER ((int)(get_global_id(0) / TEAM))
#define MEMBER ((int)(get_global_id(0) % TEAM))

// Defines name(value, shared), which gives every member all their values combined in a fixed order.
#if TEAM == 1
#define TEAM_FUNCTION(T, name, combined) \
  INLINE T name(T value, local T* shared) { return value; }
#else
#define TEAM_FUNCTION(T, name, combined)                \
  INLINE T name(T value, local T* shared) {             \
    shared[MEMBER] = value;                             \
    for (int reach = TEAM / 2; reach > 0; reach /= 2) { \
      barrier(CLK_LOCAL_MEM_FENCE);                     \
      if (MEMBER < reach) {                             \
        const T a = shared[MEMBER];                     \
        const T b = shared[MEMBER + reach];             \
        shared[MEMBER] = combined;                      \
      }                                                 \
    }                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                       \
    value = shared[0];                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                       \
    return value;                                       \
  }
#endif

TEAM_FUNCTION(float, team_sum, a + b)
#endif
