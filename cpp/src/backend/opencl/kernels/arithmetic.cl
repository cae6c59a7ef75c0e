// What the expressions of formulas.h need. The host defines REAL_ARITHMETIC or INTEGER_ARITHMETIC.
typedef float Real;
typedef long Integer;

#define pick(condition, a, b) ((condition) ? (a) : (b))
#define real(digits) digits##f

// These take the place of built-in functions, which some compilers define as macros.
#undef abs
#undef sign
#define sign own_sign
#ifdef REAL_ARITHMETIC
#define abs fabs
#else
#undef floor
#undef rint
#undef pow
#define abs own_abs
#define floor own_floor
#define rint own_rint
#define pow own_pow
#endif

#include "formula_functions.h"
