// Finding and converting the elements of strided operands of any dtype.

enum { RUSHLIGHT_DTYPE_NAMES };

// The offsets of one element in (out, x, y, g).
INLINE int4 offsets_of(struct Walk walk, int index) {
  int4 offsets = 0;
#pragma unroll
  for (int axis = 0; axis < 6; ++axis) {
    if (axis < walk.rank) {
      offsets += take_digit(&index, walk.shape[axis]) *
                 (int4)(walk.strides[axis][0], walk.strides[axis][1], walk.strides[axis][2],
                        walk.strides[axis][3]);
    }
  }
  return offsets;
}

INLINE long load_bits(global const void* data, int dtype, int at) {
  if (dtype == kBool || dtype == kUInt8) return ((global const uchar*)data)[at];
  if (dtype == kInt32 || dtype == kFloat32) return ((global const int*)data)[at];
  return ((global const long*)data)[at];
}

INLINE void store_bits(global void* data, int dtype, int at, long bits) {
  if (dtype == kBool || dtype == kUInt8) {
    ((global uchar*)data)[at] = bits;
  } else if (dtype == kInt32 || dtype == kFloat32) {
    ((global int*)data)[at] = bits;
  } else {
    ((global long*)data)[at] = bits;
  }
}

// The next four take any dtype but float64.

INLINE long integer_of(long bits, int dtype) {
  if (dtype == kFloat32) return as_float((int)bits);
  return dtype == kBool ? bits != 0 : bits;
}

INLINE float real_of(long bits, int dtype) {
  return dtype == kFloat32 ? as_float((int)bits) : (float)integer_of(bits, dtype);
}

INLINE long bits_of_integer(long value, int dtype) {
  if (dtype == kFloat32) return as_int((float)value);
  return dtype == kBool ? value != 0 : value;
}

INLINE long bits_of_real(float value, int dtype) {
  if (dtype == kFloat32) return as_int(value);
  return dtype == kBool ? value != 0 : (long)value;
}
