#include "rushlight/types.h"

#include <array>

namespace rushlight {
namespace {

struct Traits {
  const char* name;
  Index size;
};

constexpr std::array<Traits, 6> kTraits{
    {{"bool", 1}, {"uint8", 1}, {"int32", 4}, {"int64", 8}, {"float32", 4}, {"float64", 8}}};

}  // namespace

Index size_of(DType dtype) { return kTraits[static_cast<int>(dtype)].size; }
const char* name_of(DType dtype) { return kTraits[static_cast<int>(dtype)].name; }
bool is_floating(DType dtype) { return dtype >= DType::Float32; }

}  // namespace rushlight
