#include "ops/catalog.h"

namespace rushlight {

CatalogEntries attention_entries() { return {}; }

}  // namespace rushlight
