#include "rushlight/nn/module.h"

#include <map>
#include <unordered_set>

#include "autograd/node.h"
#include "core/profiler.h"
#include "rushlight/autograd.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

const void* identity_of(const Member& member) {
  return member.module != nullptr ? static_cast<void*>(member.module.get())
                                  : member.tensor.impl().get();
}

void check_depth(std::size_t depth) {
  constexpr std::size_t kDeepest = 500;
  if (depth > kDeepest)
    fail(ErrorKind::State, "modules are nested more than ", kDeepest,
         " deep, or run each other in a circle");
}

/// Lists the members below a module under their paths: its tensors first, then each child.
class Walk {
 public:
  Walk(const Module& root, bool recurse) : recurse_(recurse) {
    visit(root, "", false);
    std::erase_if(members, [&](const Member& member) {
      return member.incidental && named_.contains(identity_of(member));
    });
  }
  std::vector<Member> members;

 private:
  void visit(const Module& module, const std::string& prefix, bool incidental) {
    std::vector<Member> own = module.members();
    std::ranges::stable_sort(own, {}, &Member::kind);
    ancestors_.insert(&module);
    check_depth(ancestors_.size());
    for (Member& member : own) {
      // A layer may keep a reference to the model that holds it.
      if (ancestors_.contains(member.module.get())) continue;
      member.name = prefix + member.name;
      member.incidental |= incidental;
      if (!member.incidental) named_.insert(identity_of(member));
      members.push_back(member);
      if (member.kind == MemberKind::Child && recurse_)
        visit(*member.module, member.name + '.', member.incidental);
    }
    ancestors_.erase(&module);
  }

  bool recurse_;
  std::unordered_set<const Module*> ancestors_;
  std::unordered_set<const void*> named_;
};

template <class T>
Named<T> distinct(const Module& root, bool recurse, T Member::* field, MemberKind first_kind,
                  MemberKind last_kind) {
  Named<T> result;
  std::unordered_set<const void*> seen;
  for (Member& member : Walk(root, recurse).members) {
    if (member.kind >= first_kind && member.kind <= last_kind &&
        seen.insert(identity_of(member)).second) {
      result.emplace_back(std::move(member.name), member.*field);
    }
  }
  return result;
}

/// Gives each parameter and buffer the data that `convert` makes of it.
void replace_data(const Module& root, const std::function<Tensor(const Tensor&)>& convert) {
  // All are copied first, so that a lack of memory leaves the model as it was.
  std::vector<std::pair<Tensor, Tensor>> changes;
  for (const auto& [name, tensor] :
       distinct(root, true, &Member::tensor, MemberKind::Parameter, MemberKind::TransientBuffer)) {
    // Tensors that look at the same memory go on doing so.
    const auto twin = std::ranges::find_if(changes, [&](const auto& change) {
      return change.first.array().is_same_window(tensor.array());
    });
    const Tensor data = tensor.detach();
    const Tensor copy = twin != changes.end() ? twin->second : convert(data);
    if (!copy.is(data)) changes.emplace_back(tensor, copy);
  }
  for (const auto& [tensor, copy] : changes) tensor.set_data(copy);
}

/// Unlike a Walk it stops early, since every call with an array of float64 asks for it.
std::optional<DType> first_dtype(const Module& module, std::vector<const Module*>& ancestors) {
  if (std::ranges::count(ancestors, &module) > 0) return std::nullopt;
  const std::vector<Member> own = module.members();
  const auto parameter = std::ranges::find(own, MemberKind::Parameter, &Member::kind);
  if (parameter != own.end()) return parameter->tensor.dtype();
  ancestors.push_back(&module);
  check_depth(ancestors.size());
  for (const Member& member : own) {
    if (member.kind != MemberKind::Child) continue;
    if (const auto dtype = first_dtype(*member.module, ancestors)) return dtype;
  }
  ancestors.pop_back();
  return std::nullopt;
}

std::string quoted_list(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 12;
  std::string list;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kMostShown)))
    list += text(list.empty() ? "'" : ", '", name, "'");
  if (names.size() > kMostShown) list += text(" and ", names.size() - kMostShown, " more");
  return list.empty() ? "none" : list;
}

}  // namespace

void SkippedKeys::reject_any(std::string_view what) const {
  if (missing_keys.empty() && unexpected_keys.empty()) return;
  fail(ErrorKind::State, "the ", what,
       " differ from the model's. Missing: ", quoted_list(missing_keys),
       ". Unexpected: ", quoted_list(unexpected_keys));
}

Tensor Module::forward(const Tensor& /*input*/) {
  fail(ErrorKind::Unsupported, "this module has no forward() that takes one tensor");
}

Tensor Module::operator()(const Tensor& input) {
  const Running running(*this);
  return forward(input);
}

Value Module::forward_all(const Value::List& arguments) {
  if (arguments.size() != 1)
    fail(ErrorKind::DType, "this module takes one tensor, but got ", arguments.size(),
         " arguments");
  return forward(arguments[0].as<Tensor>("the input"));
}

Value Module::call(const Value::List& arguments) {
  const Running running(*this);
  return forward_all(arguments);
}

std::vector<Member> Module::members() const {
  std::vector<Member> result;
  for (const Slot& slot : slots_) {
    if (slot.tensor->defined()) result.push_back({slot.name, slot.kind, *slot.tensor, nullptr});
  }
  for (const auto& [name, child] : children_)
    result.push_back({name, MemberKind::Child, {}, child});
  return result;
}

Named<std::shared_ptr<Module>> Module::named_children() const {
  return distinct(*this, false, &Member::module, MemberKind::Child, MemberKind::Child);
}

Named<std::shared_ptr<Module>> Module::named_descendants() const {
  return distinct(*this, true, &Member::module, MemberKind::Child, MemberKind::Child);
}

Named<Tensor> Module::named_parameters(bool recurse) const {
  return distinct(*this, recurse, &Member::tensor, MemberKind::Parameter, MemberKind::Parameter);
}

Named<Tensor> Module::named_buffers(bool recurse) const {
  return distinct(*this, recurse, &Member::tensor, MemberKind::Buffer, MemberKind::TransientBuffer);
}

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> result;
  for (auto& [name, parameter] : named_parameters()) result.push_back(std::move(parameter));
  return result;
}

Named<Tensor> Module::state_dict() const {
  Named<Tensor> state;
  for (Member& member : Walk(*this, true).members) {
    if (member.kind <= MemberKind::Buffer)
      state.emplace_back(std::move(member.name), member.tensor.detach());
  }
  return state;
}

SkippedKeys Module::check_state_dict(const Named<Tensor>& state, bool strict) const {
  std::map<std::string, Tensor> unused(state.begin(), state.end());
  SkippedKeys skipped;
  for (const auto& [name, target] : state_dict()) {
    const auto found = unused.extract(name);
    if (found.empty()) {
      skipped.missing_keys.push_back(name);
      continue;
    }
    if (found.mapped().shape() != target.shape()) {
      fail(ErrorKind::Shape, "'", name, "' has shape ", found.mapped().shape(),
           " but the model expects ", target.shape());
    }
    check_writable(name, target.array());
  }
  for (const auto& [name, tensor] : unused) skipped.unexpected_keys.push_back(name);
  if (strict) skipped.reject_any("keys");
  return skipped;
}

SkippedKeys Module::load_state_dict(const Named<Tensor>& state, bool strict) const {
  SkippedKeys skipped =
      explained([&] { return check_state_dict(state, strict); }, "load_state_dict");
  const std::map<std::string, Tensor> given(state.begin(), state.end());
  const NoGrad no_grad;
  for (const auto& [name, target] : state_dict()) {
    if (const auto found = given.find(name); found != given.end()) copy_(target, found->second);
  }
  return skipped;
}

void Module::train(bool mode) {
  // A layer may keep a reference to the model that holds it.
  thread_local std::unordered_set<const Module*> ancestors;
  if (!ancestors.insert(this).second) return;
  const std::shared_ptr<const void> leave(this, [](const Module* self) { ancestors.erase(self); });
  check_depth(ancestors.size());
  if (training != mode) training = mode;  // other threads may be reading it in that mode
  for (const auto& [name, child] : named_children()) {
    if (!ancestors.contains(child.get())) child->train(mode);
  }
}

void Module::zero_grad(bool set_to_none) const { clear_gradients(parameters(), set_to_none); }

void Module::to(Device device) const {
  replace_data(*this, [&](const Tensor& tensor) { return rushlight::to(tensor, device); });
}

void Module::to(DType dtype) const {
  if (!is_floating(dtype))
    fail(ErrorKind::DType, "Module.to: the dtype must be one of floats, but is ", dtype);
  replace_data(*this, [&](const Tensor& tensor) {
    return is_floating(tensor.dtype()) ? rushlight::to(tensor, dtype) : tensor;
  });
}

std::optional<DType> Module::dtype() const {
  std::vector<const Module*> ancestors;
  return first_dtype(*this, ancestors);
}

std::optional<Device> Module::device() const {
  for (const Member& member : Walk(*this, true).members) {
    if (member.tensor.defined()) return member.tensor.device();
  }
  return std::nullopt;
}

void Module::register_parameter(std::string name, Tensor& slot) {
  slots_.push_back({std::move(name), MemberKind::Parameter, &slot});
}

void Module::register_buffer(std::string name, Tensor& slot) {
  slots_.push_back({std::move(name), MemberKind::Buffer, &slot});
}

void Module::set_child(const std::string& name, std::shared_ptr<Module> module) {
  if (module == nullptr || module.get() == this) {
    fail(ErrorKind::DType, "the child '", name, "' must be another module");
  }
  const auto entry =
      std::ranges::find(children_, name, [](const auto& child) { return child.first; });
  if (entry != children_.end()) {
    entry->second = std::move(module);
  } else {
    children_.emplace_back(name, std::move(module));
  }
}

Running::Running(const Module& module) : module_(module) {
  if (const auto* caller = dynamic_cast<const Running*>(outer())) depth_ = caller->depth_ + 1;
  check_depth(depth_);
  if (Profiler* profiler = Profiler::current())
    profiler->enter_layer(&module_, [&] { return path(); });
}

Running::~Running() {
  if (Profiler* profiler = Profiler::current()) {
    const auto* caller = dynamic_cast<const Running*>(outer());
    profiler->return_to_layer(caller != nullptr ? &caller->module_ : nullptr);
  }
}

std::string Running::place() const {
  const std::string layer = path();
  return layer.empty() ? layer : "layer " + layer;
}

std::string Running::path() const {
  const Running* outermost = this;
  while (const auto* next = dynamic_cast<const Running*>(outermost->outer())) outermost = next;
  if (outermost == this) return {};
  for (const auto& [name, module] : outermost->module_.named_descendants()) {
    if (module.get() == &module_) return name;
  }
  return static_cast<const Running*>(outer())->path();  // a layer that the model does not hold
}

void clear_gradients(Inputs tensors, bool set_to_none) {
  const NoGrad no_grad;
  for (const Tensor& tensor : tensors) {
    if (set_to_none) tensor.set_grad({});
    if (!tensor.grad().defined()) continue;
    tensor.grad().detach_();  // create_graph leaves a history
    copy_(tensor.grad(), 0);
  }
}

}  // namespace rushlight::nn
