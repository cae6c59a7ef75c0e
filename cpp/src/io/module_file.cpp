#include "rushlight/nn/module_file.h"

#include "io/graph_record.h"
#include "rushlight/ops.h"
#include "rushlight/random.h"

namespace rushlight::nn {
namespace {

using Attachments = Named<std::shared_ptr<Stateful>>;

Attachments all_attachments(const Module& root) {
  Attachments all = root.attachments();
  for (const auto& [path, module] : root.named_descendants()) {
    for (auto& [name, attachment] : module->attachments())
      all.emplace_back(text(path, '.', name), std::move(attachment));
  }
  return all;
}

/// The names that the model has for an attachment's parameters. Those of others are "".
std::vector<std::string> parameter_names(const Module& root, const Stateful& attachment) {
  std::map<const TensorImpl*, std::string> known;
  for (const auto& [name, parameter] : root.named_parameters())
    known[parameter.impl().get()] = name;
  std::vector<std::string> names;
  for (const Tensor& parameter : attachment.parameters())
    names.push_back(known[parameter.impl().get()]);
  return names;
}

void add_attachments(ArchiveWriter& writer, const Module& root) {
  Value::Dict states;
  for (const auto& [name, attachment] : all_attachments(root)) {
    states.push_back(
        {name, Value::Dict{{"kind", attachment->kind()},
                           {"parameters", list_value(parameter_names(root, *attachment))},
                           {"state", attachment->saved_state()}}});
  }
  if (states.empty()) return;
  writer.add("attachments", std::move(states), "");
  const RandomState random = random_state();
  writer.add("random",
             Value::List{static_cast<Index>(random.seed), static_cast<Index>(random.draws)}, "");
}

struct Checkpoint {
  explicit Checkpoint(Archive& archive, bool with_states) {
    for (auto& [key, value] : archive.state_dict()) {
      const auto& name = key.as<std::string>("a key of the state");
      const bool is_weight = value.is<Tensor>() && value.label.empty();
      if (is_weight)
        weights.emplace_back(name, value.as<Tensor>());
      else
        others.push_back({name, std::move(value)});
    }
    if (!with_states) return;
    if (const auto section = archive.section("attachments")) {
      for (const auto& [name, saved] : section->as<Value::Dict>("the attachments"))
        states[name.as<std::string>("an attachment's name")] = {
            saved.at<std::string>("kind"),
            items_of<std::string>(saved.at("parameters"), "the parameters"), saved.at("state")};
    }
    if (const auto section = archive.section("random")) {
      const std::vector<Index> words = items_of<Index>(*section, "the random state");
      if (words.size() != 2) fail(ErrorKind::Format, "the random state is not two numbers");
      random = {static_cast<std::uint64_t>(words[0]), static_cast<std::uint64_t>(words[1])};
    }
  }

  struct State {
    std::string kind;
    std::vector<std::string> parameters;
    Value value;
  };

  Named<Tensor> weights;
  Value::Dict others;  ///< what an override of state_dict() added beside tensors
  std::map<std::string, State> states;
  std::optional<RandomState> random;
};

/// Adds what other writers leave out: the further names of a shared weight, and the batch counts
/// that older versions of PyTorch lacked. Fails if the file does not share what the model shares.
void complete_weights(Named<Tensor>& weights, const Named<Tensor>& own) {
  const std::map<std::string, Tensor> given(weights.begin(), weights.end());
  std::multimap<const Storage*, const Named<Tensor>::value_type*> supplied;
  for (const auto& entry : own) {
    if (given.contains(entry.first)) supplied.emplace(entry.second.array().storage().get(), &entry);
  }
  for (const auto& [name, tensor] : own) {
    auto [twin, end] = supplied.equal_range(tensor.array().storage().get());
    while (twin != end && !twin->second->second.array().is_same_window(tensor.array())) ++twin;
    if (twin == end) {
      if (name.ends_with("num_batches_tracked")) weights.emplace_back(name, tensor);
    } else if (const std::string& first = twin->second->first; !given.contains(name)) {
      weights.emplace_back(name, given.at(first));
    } else if (!have_same_bits(given.at(name), given.at(first))) {
      fail(ErrorKind::Value, "'", first, "' and '", name,
           "' are one tensor in the model, but differ in the file");
    }
  }
}

/// Why the state is not this attachment's, or nothing.
std::string mismatch(const Module& root, const Stateful& attachment,
                     const Checkpoint::State& saved) {
  if (saved.kind != attachment.kind())
    return text("is ", saved.kind, " in the file, but ", attachment.kind(), " in the model");
  const std::vector<std::string> own = parameter_names(root, attachment);
  const auto [ours, theirs] = std::ranges::mismatch(own, saved.parameters);
  if (ours == own.end() && theirs == saved.parameters.end()) return {};
  return text("has other parameters in the file than in the model, or another order, from '",
              ours != own.end() ? *ours : *theirs, "' on");
}

/// Only by restoring a state can one tell that it fits, so a failure undoes those before it.
SkippedKeys restore_all(const Attachments& attachments, const Checkpoint& checkpoint,
                        const std::function<SkippedKeys()>& load_weights) {
  std::vector<std::function<void()>> undoers;
  try {
    for (const auto& entry : attachments) {
      undoers.push_back(entry.second->undoer());
      explained([&] { entry.second->restore_state(checkpoint.states.at(entry.first).value); }, "'",
                entry.first, "'");
    }
    return load_weights();
  } catch (...) {
    for (; !undoers.empty(); undoers.pop_back()) undoers.back()();
    throw;
  }
}

Value::Dict as_dict(const Named<Tensor>& tensors) {
  Value::Dict dict;
  for (const auto& [name, tensor] : tensors) dict.push_back({name, tensor});
  return dict;
}

/// Makes the checks that need no change, and returns what then loads the weights.
std::function<SkippedKeys()> weights_loader(const Module& module, Checkpoint& checkpoint,
                                            bool strict, const StateLoader* loader) {
  Named<Tensor> own = module.state_dict();
  if (loader != nullptr) {
    const std::set<std::string> keys(loader->keys.begin(), loader->keys.end());
    std::erase_if(own, [&](const auto& entry) { return !keys.contains(entry.first); });
  }
  complete_weights(checkpoint.weights, own);
  if (loader != nullptr) {
    Value::Dict state = as_dict(checkpoint.weights);
    std::ranges::copy(checkpoint.others, std::back_inserter(state));
    return [loader, state] { return loader->load(state); };
  }
  for (const auto& [key, value] : checkpoint.others)
    checkpoint.weights.emplace_back(key.as<std::string>(), Tensor());  // an unexpected key
  module.check_state_dict(checkpoint.weights, strict);
  return [&] { return module.load_state_dict(checkpoint.weights, false); };
}

SkippedKeys load_checkpoint(const Module& module, Attachments attachments, Checkpoint checkpoint,
                            bool strict, const StateLoader* loader) {
  const auto load_weights = weights_loader(module, checkpoint, strict, loader);

  for (const auto& [name, attachment] : attachments) {
    const auto saved = checkpoint.states.find(name);
    const std::string reason =
        saved != checkpoint.states.end() ? mismatch(module, *attachment, saved->second) : "";
    if (reason.empty()) continue;
    if (strict)
      fail(ErrorKind::Value, "'", name, "' ", reason, "; a load that is not strict skips it");
    checkpoint.states.erase(saved);
  }

  SkippedKeys unmatched;
  for (const auto& [name, state] : checkpoint.states) {
    if (std::ranges::count(attachments, name, &Attachments::value_type::first) == 0)
      unmatched.unexpected_keys.push_back(name);
  }
  std::erase_if(attachments, [&](const auto& entry) {
    if (checkpoint.states.contains(entry.first)) return false;
    unmatched.missing_keys.push_back(entry.first);
    return true;
  });
  // Weights alone may start a training. Half of a training's state is a mistake.
  if (strict && !checkpoint.states.empty()) unmatched.reject_any("optimizers and schedules");

  SkippedKeys skipped = restore_all(attachments, checkpoint, load_weights);
  std::ranges::move(unmatched.missing_keys, std::back_inserter(skipped.missing_keys));
  std::ranges::move(unmatched.unexpected_keys, std::back_inserter(skipped.unexpected_keys));
  if (!attachments.empty() && checkpoint.random) set_random_state(*checkpoint.random);
  return skipped;
}

}  // namespace

void save_state(const Module& module, const Value::Dict& state, const Graph* graph,
                const Value& notes, const Destination& destination) {
  // A graph refers to the weights by name, so only the module's own tensors can be among them.
  const Named<Tensor> own = module.state_dict();
  const std::map<std::string, Tensor> own_by_name(own.begin(), own.end());
  Named<Tensor> weights;
  Value::Dict entries;
  for (const auto& [key, value] : state) {
    const auto found = own_by_name.find(key.as<std::string>("a key of the state"));
    if (found != own_by_name.end() && value.is<Tensor>() && value.label.empty() &&
        value.as<Tensor>().array().is_same_window(found->second.array())) {
      weights.emplace_back(*found);
    } else {
      entries.push_back({key, value});
    }
  }

  ArchiveWriter writer;
  if (graph != nullptr) {
    add_graph(writer, *graph, weights);
  } else {
    writer.set_weights(weights);
    add_notes(writer, notes);
  }
  if (!entries.empty()) writer.add("entries", std::move(entries), "");
  add_attachments(writer, module);
  writer.write(destination);
}

SkippedKeys load_state(const Module& module, const Source& source, bool strict,
                       const StateLoader* loader, Value* notes) {
  Attachments attachments = all_attachments(module);
  Checkpoint checkpoint = read_archive(source, [&](Archive& archive) {
    if (notes != nullptr) *notes = read_notes(archive);
    return Checkpoint(archive, !attachments.empty());
  });
  return explained(
      [&] {
        return load_checkpoint(module, std::move(attachments), std::move(checkpoint), strict,
                               loader);
      },
      "cannot load ", name_of(source));
}

void Module::save(const Destination& destination) const {
  save_state(*this, as_dict(state_dict()), nullptr, Value::Dict(), destination);
}

void Module::save(const Destination& destination, const Graph& graph) const {
  save_state(*this, as_dict(state_dict()), &graph, {}, destination);
}

void Module::save(const Destination& destination, const Tensor& example,
                  const DynamicDims& dynamic_dims) {
  save(destination, trace(*this, example, dynamic_dims));
}

SkippedKeys Module::load(const Source& source, bool strict) const {
  return load_state(*this, source, strict, nullptr);
}

}  // namespace rushlight::nn
