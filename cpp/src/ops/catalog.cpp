#include "ops/catalog.h"

#include <map>

#include "rushlight/ops.h"

namespace rushlight {
namespace {

std::vector<std::string_view> words_of(std::string_view list) {
  std::vector<std::string_view> words;
  while (!list.empty()) {
    words.push_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(words.back().size() + 1, list.size()));
  }
  return words;
}

bool has_its_operands(const CatalogEntry& entry, Inputs inputs) {
  const std::vector<std::string_view> operands = words_of(entry.operands);
  if (inputs.size() > operands.size() && !entry.operands.ends_with("...")) return false;
  for (std::size_t place = 0; place < std::max(inputs.size(), operands.size()); ++place) {
    const bool is_optional = place < operands.size() && operands[place].ends_with('?');
    if (!is_optional && (place >= inputs.size() || !inputs[place].defined())) return false;
  }
  return true;
}

}  // namespace

Tensor StoredCall::to_overwrite() const { return owns_first ? inputs[0] : clone(inputs[0]); }

const CatalogEntries& catalog() {
  static const CatalogEntries* const entries = [] {
    auto* all = new CatalogEntries;  // never destroyed: threads may outlive statics
#define RUSHLIGHT_GATHER(family) std::ranges::move(family##_entries(), std::back_inserter(*all));
    RUSHLIGHT_OP_FAMILIES(RUSHLIGHT_GATHER)
#undef RUSHLIGHT_GATHER
    return all;
  }();
  return *entries;
}

const CatalogEntry* find_in_catalog(std::string_view op) {
  static const auto* const by_name = [] {
    auto* index = new std::map<std::string_view, const CatalogEntry*>;
    for (const CatalogEntry& entry : catalog()) index->emplace(entry.name, &entry);
    return index;
  }();
  const auto found = by_name->find(op);
  return found != by_name->end() ? found->second : nullptr;
}

StoredTraits traits_of(std::string_view op) {
  const CatalogEntry* entry = find_in_catalog(op);
  return entry != nullptr ? entry->traits : StoredTraits();
}

Record stored_attributes(const CatalogEntry& entry, const Record& attributes) {
  Record stored;
  for (std::string_view name : words_of(entry.attributes)) {
    if (name.ends_with('?')) name.remove_suffix(1);
    if (const Field* value = attributes.find(name)) stored.set(name, *value);
  }
  return stored;
}

std::vector<Tensor> apply_named(std::string_view op, const Record& attributes, Inputs inputs,
                                Device device, bool owns_first) {
  const CatalogEntry* entry = find_in_catalog(op);
  if (entry == nullptr)
    fail(ErrorKind::Format, "there is no op '", op, "'; a later Rushlight may have it");
  if (!has_its_operands(*entry, inputs))
    fail(ErrorKind::Format, op, ": an operand is missing, or there are too many");
  return entry->apply({attributes, inputs, device, owns_first});
}

nn::Pair pair_from(const Record& attributes, std::string_view name) {
  const std::vector<Index>& values = attributes.integers(name);
  if (values.size() != 2) fail(ErrorKind::Value, "'", name, "' must be two integers");
  return {values[0], values[1]};
}

double number_or_zero(const Record& attributes, std::string_view name) {
  return attributes.find(name) != nullptr ? attributes.number(name) : 0;
}

DType dtype_from(const Record& attributes) {
  return choice_from(attributes, "dtype", *std::prev(std::end(kDTypes)));
}

}  // namespace rushlight
