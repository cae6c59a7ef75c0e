#include "graph/capture.h"

#include "autograd/node.h"
#include "graph/evaluate.h"
#include "graph/limits.h"
#include "graph/shapes_only.h"
#include "graph/size_rules.h"
#include "ops/catalog.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

Graph::Node reshaping(Index value, const Dims& shape) {
  return {"reshape", {value}, {{"shape", list_of(shape)}}};
}

Index bytes_of(const Array& array) { return array.numel() * size_of(array.dtype()); }

std::vector<Tensor> applied(const std::shared_ptr<const Op>& op, const Graph::Node& node,
                            Inputs inputs, bool in_place) {
  if (in_place) return {apply_op_in_place(op, inputs)};
  const CatalogEntry* entry = find_in_catalog(node.op);
  if (entry != nullptr && entry->result_count > 1) return apply_op_for_all(op, inputs);
  return {apply_op(op, inputs)};
}

}  // namespace

void refuse_to_freeze(const std::string& reason) {
  fail(ErrorKind::Unsupported, "freeze: ", reason);
}

bool GraphCapture::Alias::matches(const Array& array) const {
  return shape == array.shape() && strides == array.strides() && offset == array.offset();
}

GraphCapture::GraphCapture(const State& state, Storages& from_inputs,
                           std::optional<ShapesOnly> mode)
    : from_inputs_(from_inputs), shapes_only_(mode) {
  for (const auto& weight : state.weights)
    weights_.emplace(weight.second.array().storage().get(), weight);
  for (const Named<Tensor>* tensors : {&state.weights, &state.buffers}) {
    for (const auto& [name, tensor] : *tensors)
      unchangeable_.emplace(tensor.array().storage().get(), name);
  }
}

CapturedPass GraphCapture::run(const Forward& forward, Inputs inputs) {
  for (const Tensor& input : inputs) {
    Record type{{"dtype", name_of(input.dtype())}, {"shape", list_of(input.shape())}};
    add_alias(input, emit({"input", {}, std::move(type)})).memory->is_input = true;
  }
  Value result;
  try {
    const Scope watching(this);
    result = forward(inputs);
  } catch (const Error&) {
    if (!has_refused()) throw;
  }
  if (has_refused()) refuse_to_freeze(refusal_);

  graph_.result = result.map([&](const Value& leaf) -> Value {
    if (leaf.is<std::monostate>()) return leaf;
    if (!leaf.is<Tensor>() || !leaf.label.empty())
      refuse("the forward pass must return tensors, alone or in tuples, lists and dicts");
    graph_.outputs.push_back(value_of(alias_of(leaf.as<Tensor>())));
    return std::ssize(graph_.outputs) - 1;
  });
  if (graph_.outputs.empty()) refuse("the forward pass returns no tensor");

  // No formula tells at which sizes a copy would have been a view, so each must be checked.
  for (Index input = 0; input < std::ssize(inputs) && depends_on_strides_ && shapes_only_;
       ++input) {
    for (int axis = 0; axis < inputs[input].rank(); ++axis)
      note(SizeUse::Plain, SizeFormula::variable(variable_for({input, axis})));
  }

  // As outputs, the nodes that were read survive, and get their new numbers.
  const std::size_t output_count = graph_.outputs.size();
  for (const CapturedPass::Read& read : reads_) graph_.outputs.push_back(read.node);
  prune(graph_);
  for (std::size_t i = 0; i < reads_.size(); ++i) reads_[i].node = graph_.outputs[output_count + i];
  graph_.outputs.resize(output_count);
  return {{}, std::move(graph_), std::move(reads_), std::move(notes_)};
}

Tensor GraphCapture::apply(std::shared_ptr<const Op> op, Inputs inputs, bool in_place) {
  const Scope unwatched(nullptr);
  Graph::Node node = node_for(*op, inputs);
  const bool copies = op->traits().copies;
  if (in_place) {
    check_writable(inputs[0]);
    results_of(op, node, inputs, true);
    write(inputs[0], written_value(std::move(node), copies, inputs));
    return inputs[0];
  }

  Tensor result = results_of(op, node, inputs, false)[0];
  // A copy of a value that never changes is that value, and a graph has one device.
  if (copies) {
    add_alias(result, result.dtype() == inputs[0].dtype()
                          ? node.inputs[0]
                          : converted(node.inputs[0], result.dtype()));
  } else if (!inputs.empty() && result.array().storage() == inputs[0].array().storage()) {
    const Index value = emit(node);
    add_alias(result, value, &alias_of(inputs[0])).view = std::move(node);
  } else {
    add_alias(result, emit(std::move(node)));
  }
  if (op->traits().aliases_if_it_can) {
    const Memory& source = memory_of(inputs[0].array());
    Memory& own = memory_of(result.array());
    own.joint_writes = source.joint_writes;
    own.joint_writes_seen = source.joint_writes_seen;
  }
  return result;
}

std::vector<Tensor> GraphCapture::apply_for_all(std::shared_ptr<const Op> op, Inputs inputs) {
  const Scope unwatched(nullptr);
  Graph::Node node = node_for(*op, inputs);
  std::vector<Tensor> results = results_of(op, node, inputs, false);
  const Index first = emit(std::move(node));
  add_alias(results[0], first);
  for (Index index = 1; index < std::ssize(results); ++index)
    add_alias(results[index], emit({"result", {first}, {{"index", index}}}));
  return results;
}

std::vector<Tensor> GraphCapture::results_of(const std::shared_ptr<const Op>& op,
                                             const Graph::Node& node, Inputs inputs,
                                             bool in_place) {
  if (!shapes_only_ || (op->traits().crosses_devices && !in_place))
    return applied(op, node, inputs, in_place);
  const std::vector<Tensor> operands = hollow(inputs);
  std::vector<Tensor> results = inputs.empty()
                                    ? apply_named(node.op, node.attributes, {}, hollow_device())
                                    : applied(op, node, operands, in_place);
  const bool is_view =
      !in_place && !inputs.empty() && results[0].array().storage() == operands[0].array().storage();
  const bool is_computed = !takes_from_inputs(node);
  const Index most = is_computed ? shapes_only_->most_computed_bytes : shapes_only_->most_bytes;
  if (!is_view && bytes_of(results[0].array()) > most) throw std::bad_alloc();
  if (is_view || is_computed) return applied(op, node, inputs, in_place);
  if (in_place) return {inputs[0]};
  for (Tensor& result : results) result = uninitialised_like(result, inputs[0].device());
  return results;
}

std::optional<Index> GraphCapture::variable_for(const Tensor& tensor, int axis) {
  if (!by_storage_.contains(tensor.array().storage())) return std::nullopt;
  const Scope unwatched(nullptr);
  const Index node = alias_of(tensor).value;
  if (graph_.nodes[node].op == "constant") return std::nullopt;
  return variable_for({node, axis});
}

Index GraphCapture::variable_for(CapturedPass::Read read) {
  const auto [known, is_new] = variables_.try_emplace({read.node, read.axis}, std::ssize(reads_));
  if (is_new) reads_.push_back(read);
  return known->second;
}

void GraphCapture::note_slice(std::optional<Index> start, std::optional<Index> stop) {
  slice_bounds_ = {start, stop};
}

void GraphCapture::add_slice_bounds(Record& attributes, Inputs inputs) {
  if (!slice_bounds_) return;
  const auto [start, stop] = *slice_bounds_;
  slice_bounds_.reset();
  const auto noted = [&](std::string_view name, std::optional<Index> bound) {
    if (!bound) return std::optional<SizeFormula>();
    constexpr Index kFarthest = Index{1} << 50;  // so that sums of bounds cannot overflow
    attributes.set(name, std::clamp(*bound, -kFarthest, kFarthest));
    return std::optional<SizeFormula>(attributes.integer(name));
  };
  const std::optional<SizeFormula> from = noted(kSliceStart, start), to = noted(kSliceStop, stop);
  std::string answers;
  span_of_slice(inputs[0].size(attributes.integer("dim")), from, to, attributes.integer("step"),
                [&](const SizeFormula& a, const SizeFormula& b) {
                  const bool holds = at_most(a, b).at({}).integer() != 0;
                  answers += holds ? 'y' : 'n';
                  return holds;
                });
  attributes.set(kSliceCase, answers);
}

void GraphCapture::read(const Tensor& tensor) {
  if (memory_of(tensor.array()).from_inputs) {
    refuse(text("the forward pass depends on the values of a tensor (shape ", tensor.shape(),
                "): it reads them through item(), tolist(), bool(), NumPy, printing or a subscript "
                "that is a mask, a slice's bound or a tensor without dimensions. Choose with "
                "where(), pass lengths as a tensor, and index with start + arange(n)"));
  }
  if (shapes_only_) {
    for (const Alias* alias : memory_of(tensor.array()).aliases) {
      const Index variable = variable_for({alias->value, CapturedPass::Read::kValues});
      note(SizeUse::Plain, SizeFormula::variable(variable));
    }
  }
  // The host may write too, so from here on the memory is a constant like any other.
  by_storage_.erase(tensor.array().storage());
}

void GraphCapture::bypass(std::string_view what) {
  refuse(text("the forward pass calls ", what, ", which cannot be recorded"));
}

void GraphCapture::refuse(const std::string& reason) {
  if (!has_refused()) refusal_ = reason;
  refuse_to_freeze(reason);
}

Graph::Node GraphCapture::node_for(const Op& op, Inputs inputs) {
  ++op_count_;
  const OpTraits traits = op.traits();
  if (traits.is_random)
    refuse("the forward pass draws random numbers, as dropout does before eval()");
  if (traits.updates_statistics)
    refuse("a batch norm is in training mode; call eval() on the modules that a function uses");
  Graph::Node node{std::string(traits.stored_as.empty() ? op.name() : traits.stored_as), {}, {}};
  if (const CatalogEntry* entry = find_in_catalog(node.op)) {
    node.attributes = stored_attributes(*entry, op.attributes());
  } else if (!traits.copies) {
    bypass(text("the op '", node.op, "'"));
  }
  add_slice_bounds(node.attributes, inputs);
  for (const Tensor& input : inputs)
    node.inputs.push_back(input.defined() ? value_of(alias_of(input)) : -1);
  return node;
}

bool GraphCapture::takes_from_inputs(const Graph::Node& node) const {
  return std::ranges::any_of(node.inputs,
                             [&](Index input) { return input >= 0 && depends_on_inputs_[input]; });
}

Index GraphCapture::emit(Graph::Node node) {
  if (std::ssize(graph_.nodes) == kMostNodes)
    refuse(text("the forward pass has more than ", kMostNodes, " ops"));
  depends_on_inputs_.push_back(node.op == "input" || takes_from_inputs(node));
  graph_.nodes.push_back(std::move(node));
  return std::ssize(graph_.nodes) - 1;
}

Index GraphCapture::converted(Index value, DType dtype) {
  return emit({"convert", {value}, {{"dtype", name_of(dtype)}}});
}

GraphCapture::Memory& GraphCapture::memory_of(const Array& array) {
  if (const auto known = by_storage_.find(array.storage()); known != by_storage_.end())
    return *known->second;
  if (from_inputs_.contains(array.storage()))
    refuse(text("the forward pass uses a tensor (shape ", array.shape(),
                ") that it kept from an earlier call; make that an input, and name it in `state`"));
  return *(by_storage_[array.storage()] = &memories_.emplace_back());
}

GraphCapture::Alias& GraphCapture::alias_of(const Tensor& tensor) {
  const Array& array = tensor.array();
  Memory& memory = memory_of(array);
  // A tensor tells views apart that coincide at these sizes. detach() leaves only the window.
  const auto known = by_tensor_.find(tensor.impl());
  if (known != by_tensor_.end() && known->second->memory == &memory &&
      known->second->matches(array))
    return *known->second;
  for (Alias* alias : memory.aliases) {
    if (alias->matches(array)) return *alias;
  }
  if (memory.writes > 0 || memory.from_inputs)
    refuse(text("the forward pass uses a view (shape ", array.shape(),
                ") that none of its ops made, of memory that it changed"));
  return add_alias(tensor, constant_for(tensor));
}

GraphCapture::Alias& GraphCapture::add_alias(const Tensor& tensor, Index value, Alias* viewed) {
  const Array& array = tensor.array();
  Memory& memory = memory_of(array);
  Alias& alias = aliases_.emplace_back(
      Alias{&memory, array.shape(), array.strides(), array.offset(), value, memory.writes, viewed});
  memory.aliases.push_back(&alias);
  by_tensor_[tensor.impl()] = &alias;
  if (viewed != nullptr) return alias;
  ++memory.roots;
  largest_bytes_ = std::max(largest_bytes_, bytes_of(array));
  if (depends_on_inputs_[value]) {
    memory.from_inputs = true;
    from_inputs_.insert(array.storage());
  }
  return alias;
}

Index GraphCapture::constant_for(const Tensor& tensor) {
  for (auto [weight, end] = weights_.equal_range(tensor.array().storage().get()); weight != end;
       ++weight) {
    const auto& [name, value] = weight->second;
    if (value.array().is_same_window(tensor.array()))
      return emit({"constant", {}, {{"name", name}, {"value", value}}});
  }
  return emit({"constant", {}, {{"value", row_major_copy(to(tensor.detach(), Device()))}}});
}

Index GraphCapture::value_of(Alias& alias) {
  depends_on_strides_ |= alias.memory->joint_writes_seen != *alias.memory->joint_writes;
  std::vector<Alias*> outdated;
  for (Alias* view = &alias; view->viewed != nullptr && view->writes_seen != view->memory->writes;
       view = view->viewed)
    outdated.push_back(view);
  for (; !outdated.empty(); outdated.pop_back()) {
    Alias& view = *outdated.back();
    view.view.inputs = {view.viewed->value};
    view.value = emit(view.view);
    view.writes_seen = view.memory->writes;
  }
  return alias.value;
}

void GraphCapture::check_writable(const Tensor& target) {
  if (const auto state = unchangeable_.find(target.array().storage().get());
      state != unchangeable_.end())
    refuse(text("the forward pass changes '", state->second,
                "'; make that an input, and name it in `state`"));
  if (memory_of(target.array()).roots > 1)
    refuse(text("the forward pass changes a tensor (shape ", target.shape(),
                ") that it did not make"));
}

Index GraphCapture::written_value(Graph::Node node, bool copies, Inputs inputs) {
  const Tensor& target = inputs[0];
  if (!copies) {
    const Index value = emit(std::move(node));
    return is_floating(target.dtype()) ? value : converted(value, target.dtype());
  }
  const Tensor& source = inputs[1];
  Index value = node.inputs[1];
  if (source.dtype() != target.dtype()) value = converted(value, target.dtype());
  if (source.rank() > target.rank())
    value =
        emit(reshaping(value, source.shape().slice(source.rank() - target.rank(), source.rank())));
  return emit({"expand", {value}, {{"shape", list_of(target.shape())}}});
}

void GraphCapture::write(const Tensor& target, Index value) {
  Alias* alias = &alias_of(target);
  Memory& memory = *alias->memory;
  for (; alias->viewed != nullptr; alias = alias->viewed) {
    const Index whole = with_view_replaced(*alias, value);
    // The views of an input are made anew from the whole, so that state can be written in place.
    if (!memory.is_input) {
      alias->value = value;
      alias->writes_seen = memory.writes + 1;
    }
    value = whole;
  }
  alias->value = value;
  ++memory.writes;
  memory.joint_writes_seen = ++*memory.joint_writes;
  memory.from_inputs |= depends_on_inputs_[value];
  if (memory.from_inputs) from_inputs_.insert(target.array().storage());
}

/// The value of what `view` looks at, once the view has that value.
Index GraphCapture::with_view_replaced(Alias& view, Index value) {
  const Record& attributes = view.view.attributes;
  const Dims& whole = view.viewed->shape;
  if (view.view.op == "permute")
    return emit(
        {"permute", {value}, {{"dims", list_of(inverse(Dims(attributes.integers("dims"))))}}});
  if (view.view.op == "narrow")
    return emit({"overwrite", {value_of(*view.viewed), value}, attributes});
  if (view.view.op == "select") {
    const Index dim = attributes.integer("dim");
    const Index slice = emit(reshaping(value, whole.with(static_cast<int>(dim), 1)));
    return emit({"overwrite",
                 {value_of(*view.viewed), slice},
                 {{"dim", dim},
                  {"start", attributes.integer("index")},
                  {"length", Index{1}},
                  {"step", Index{1}}}});
  }
  if (view.shape.product() != whole.product())
    refuse("the forward pass writes through an expanded view");
  return emit(reshaping(value, whole));
}

}  // namespace rushlight
