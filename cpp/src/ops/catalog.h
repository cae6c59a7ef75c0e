// The ops that a graph can hold. Each is rebuilt through its public function, so the attributes
// from a file pass the same checks as a user's arguments.
#pragma once

#include <functional>

#include "rushlight/error.h"
#include "rushlight/nn/functional.h"
#include "rushlight/record.h"

namespace rushlight {

/// The limit that docs/file-format.md states for one value.
inline constexpr Index kMostElements = Index{1} << 31;

/// A node's attributes and operands.
struct StoredCall : Record {
  /// Undefined if absent.
  Tensor operator[](std::size_t index) const {
    return index < inputs.size() ? inputs[index] : Tensor();
  }
  Dims dims(std::string_view name) const { return Dims(integers(name)); }
  Index dim() const { return integer("dim"); }
  /// The first operand's values, in memory that the op may write.
  Tensor to_overwrite() const;

  Inputs inputs;
  Device device;            ///< for the result of an op without operands
  bool owns_first = false;  ///< whether nothing else needs the first operand's memory
};

/// What the optimizer and the exporter of graphs need to know of an op.
struct StoredTraits {
  bool is_costly = false;   ///< beyond what the sizes of its tensors suggest
  bool convolves = false;   ///< with operands that packed_convolution() can take
  bool rectifies = false;   ///< applies a leaky ReLU of the attribute "slope" to its result
  bool is_formula = false;  ///< one of backend/formulas.h
};

/// One op's stored form. The table in docs/file-format.md is written from these.
struct CatalogEntry {
  /// What the function that applies the op returns: one result or several.
  struct Results : std::vector<Tensor> {
    Results(const Tensor& only) : vector{only} {}
    Results(std::vector<Tensor> all) : vector(std::move(all)) {}
  };

  std::string_view name;
  /// Names with spaces between them. "bias?" may be absent, and "parts..." are one or more.
  std::string_view operands;
  /// Likewise. A graph keeps these, and no others.
  std::string_view attributes;
  /// Writes no operand, but through to_overwrite().
  std::function<Results(const StoredCall&)> apply;
  /// What the function of the same name does not tell.
  std::string_view remark = {};
  StoredTraits traits = {};
  Index result_count = 1;
};

using CatalogEntries = std::vector<CatalogEntry>;

// Each is a file of this folder, which ends with the entries of its ops.
// clang-format off
#define RUSHLIGHT_OP_FAMILIES(X) \
  X(creation) X(elementwise) X(views) X(copies) X(padding) X(indexing) X(reductions) X(sorting) \
  X(products) X(convolution) X(pooling) X(normalization) X(softmax) X(losses) \
  X(attention) X(recurrence)
// clang-format on

#define RUSHLIGHT_DECLARE_FAMILY(family) CatalogEntries family##_entries();
RUSHLIGHT_OP_FAMILIES(RUSHLIGHT_DECLARE_FAMILY)
#undef RUSHLIGHT_DECLARE_FAMILY

const CatalogEntries& catalog();
/// Null if a graph cannot hold such an op.
const CatalogEntry* find_in_catalog(std::string_view op);
/// All false for a name that the catalog lacks.
StoredTraits traits_of(std::string_view op);

/// Those of the attributes that a graph keeps.
Record stored_attributes(const CatalogEntry& entry, const Record& attributes);

/// Changes no input, unless it `owns_first`. An op without any makes its results on `device`.
std::vector<Tensor> apply_named(std::string_view op, const Record& attributes, Inputs inputs,
                                Device device, bool owns_first = false);

// Readers of attributes. They fail on a value of the wrong kind.

nn::Pair pair_from(const Record& attributes, std::string_view name);
double number_or_zero(const Record& attributes, std::string_view name);
DType dtype_from(const Record& attributes);

/// The enumerator, up to `last`, whose name the attribute holds.
template <class Enum>
Enum choice_from(const Record& attributes, std::string_view name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (attributes.string(name) == name_of(static_cast<Enum>(value)))
      return static_cast<Enum>(value);
  }
  fail(ErrorKind::Value, "'", name, "' cannot be '", attributes.string(name), "'");
}

}  // namespace rushlight
