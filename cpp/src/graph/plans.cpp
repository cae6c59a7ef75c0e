#include "graph/plans.h"

#include "core/thread_pool.h"
#include "graph/evaluate.h"
#include "rushlight/error.h"

namespace rushlight {

std::shared_ptr<const Program> Plans::at(const Sizes& sizes) const {
  constexpr std::size_t kMostPlans = 64;
  if (const std::scoped_lock lock(mutex_); auto known = find(sizes)) return known;

  // Other threads go on meanwhile, and one may even plan the same sizes.
  std::shared_ptr<const Program> program, dropped;
  run_as_long_work([&] { program = planned(sizes); });
  const std::scoped_lock lock(mutex_);
  if (auto known = find(sizes)) return known;
  if (plans_.size() == kMostPlans) {
    dropped = std::move(plans_.back().program);
    plans_.pop_back();
  }
  plans_.insert(plans_.begin(), {sizes, program});
  return program;
}

std::shared_ptr<const Program> Plans::find(const Sizes& sizes) const {
  const auto found = std::ranges::find(plans_, sizes, &Plan::sizes);
  if (found == plans_.end()) return nullptr;
  std::rotate(plans_.begin(), found, found + 1);
  return plans_.front().program;
}

std::shared_ptr<const Program> Plans::planned(const Sizes& sizes) const {
  if (sizes.size() != std::ssize(graph_.dims))
    fail(ErrorKind::Value, "the frozen model has ", graph_.dims.size(),
         " dynamic dimensions, but got the sizes ", sizes);
  const std::string refusal =
      "the frozen model does not take " + describe_sizes(graph_.dim_names(), sizes);
  if (graph_.takes(sizes))
    return explained([&] { return std::make_shared<const Program>(graph_, sizes); }, refusal);

  std::string needs;
  for (const std::string& requirement : graph_.requirements())
    needs += text(needs.empty() ? "" : ", and ", requirement);
  const bool has_checked_sizes =
      !std::ranges::all_of(graph_.dims, [](const DynamicDim& dim) { return dim.checked.empty(); });
  fail(ErrorKind::Shape, refusal, ". It takes sizes where ", needs,
       has_checked_sizes ? ". To have others checked, freeze it with check_sizes" : "");
}

}  // namespace rushlight
