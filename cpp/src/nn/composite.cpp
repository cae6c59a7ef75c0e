#include "rushlight/nn/composite.h"

namespace rushlight::nn {

std::shared_ptr<Module> Composite::find_part(const char* name) const {
  for (const auto& [own_name, child] : children_) {
    if (own_name == name) return child;
  }
  return nullptr;
}

std::vector<std::shared_ptr<Module>> Composite::parts_in(const char* name) const {
  std::vector<std::shared_ptr<Module>> modules;
  for (const Member& member : part(name)->members()) {
    if (member.kind == MemberKind::Child) modules.push_back(member.module);
  }
  return modules;
}

}  // namespace rushlight::nn
