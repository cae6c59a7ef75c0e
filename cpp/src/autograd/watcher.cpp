#include "autograd/watcher.h"

#include "rushlight/autograd.h"

namespace rushlight {

void announce_bypass(std::string_view what) {
  if (Watcher* watcher = Watcher::current()) watcher->bypass(what);
}

}  // namespace rushlight
