#include "ops/catalog.h"

namespace rushlight {

CatalogEntries recurrence_entries() { return {}; }

}  // namespace rushlight
