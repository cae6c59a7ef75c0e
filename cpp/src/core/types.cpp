#include "rushlight/types.h"

#include <algorithm>

namespace rushlight {
namespace {

#define RUSHLIGHT_DESCRIBE(enumerator, name, size, kind, ...) \
  {name, size, NumberKind::kind, __VA_ARGS__},
constexpr DTypeTraits kTraits[]{RUSHLIGHT_DTYPES(RUSHLIGHT_DESCRIBE)};
#undef RUSHLIGHT_DESCRIBE

}  // namespace

const DTypeTraits& traits_of(DType dtype) { return kTraits[static_cast<int>(dtype)]; }
Index size_of(DType dtype) { return traits_of(dtype).size; }
const char* name_of(DType dtype) { return traits_of(dtype).name; }
NumberKind kind_of(DType dtype) { return traits_of(dtype).kind; }
bool is_floating(DType dtype) { return kind_of(dtype) == NumberKind::Floating; }

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (kind_of(a) != kind_of(b)) return kind_of(a) > kind_of(b) ? a : b;
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  // Such as int8 and uint8: each has values that the other lacks.
  return *std::ranges::find_if(kDTypes, [&](DType wider) {
    return kind_of(wider) == kind_of(a) && size_of(wider) == 2 * size_of(a);
  });
}

}  // namespace rushlight
