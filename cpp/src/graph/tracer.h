#pragma once

#include <deque>
#include <map>
#include <set>

#include "autograd/watcher.h"
#include "rushlight/graph.h"

namespace rushlight {

[[noreturn]] void refuse_to_freeze(const std::string& reason);

/// Records one run of a forward pass. In the graph no value ever changes: a write in place makes a
/// new value, and new ones for the tensor that it views and for that tensor's other views.
class Tracer final : public Watcher {
 public:
  /// Weak, so that tracing keeps no activation alive.
  using Storages = std::set<std::weak_ptr<Storage>, std::owner_less<>>;

  /// The model's tensors, which the pass may not change. Only the weights' names are in its file.
  struct State {
    Named<Tensor> weights, buffers;
  };

  /// `from_inputs` collects the memory that depends on the inputs, over all runs of one pass.
  Tracer(const State& state, Storages& from_inputs);

  /// A constant that is one of the weights shares its memory.
  Graph record(const Forward& forward, Inputs inputs);
  /// The bytes of all the values that the run computed from its inputs.
  Index computed_bytes() const { return computed_bytes_; }
  bool has_refused() const { return !refusal_.empty(); }
  /// The size of each dimension that cut a slice short.
  const std::vector<Index>& clamped_sizes() const { return clamped_sizes_; }

 private:
  struct Memory;

  /// A window on a storage that the pass has seen.
  struct Alias {
    bool matches(const Array& array) const;

    Memory* memory;
    Dims shape, strides;
    Index offset;
    Index value;
    std::uint64_t writes_seen;  ///< a view's value is renewed if its memory has had more
    Alias* viewed = nullptr;
    Graph::Node view = {};  ///< how it was made from that one
  };

  struct Memory {
    std::vector<Alias*> aliases;
    Index roots = 0;  ///< the aliases that view no other
    std::uint64_t writes = 0;
    bool from_inputs = false;
  };

  Tensor apply(std::shared_ptr<const Op> op, Inputs inputs, bool in_place) override;
  std::vector<Tensor> apply_for_all(std::shared_ptr<const Op> op, Inputs inputs) override;
  void read(const Tensor& tensor) override;
  void bypass(std::string_view what) override;
  void clamp_slice(Index size) override { clamped_sizes_.push_back(size); }

  [[noreturn]] void refuse(const std::string& reason);
  Graph::Node node_for(const Op& op, Inputs inputs);
  Index emit(Graph::Node node);
  Index converted(Index value, DType dtype);

  Memory& memory_of(const Array& array);
  Alias& alias_of(const Tensor& tensor);
  Alias& add_alias(const Tensor& tensor, Index value, Alias* viewed = nullptr);
  Index constant_for(const Tensor& tensor);
  Index value_of(Alias& alias);

  void check_writable(const Tensor& target);
  Index written_value(Graph::Node node, bool copies, Inputs inputs);
  void write(const Tensor& target, Index value);
  Index with_view_replaced(Alias& view, Index value);

  std::multimap<const Storage*, std::pair<std::string, Tensor>> weights_;
  std::map<const Storage*, std::string> unchangeable_;
  Storages& from_inputs_;
  Graph graph_;
  std::vector<bool> depends_on_inputs_;  ///< for each node
  std::deque<Alias> aliases_;
  std::deque<Memory> memories_;
  std::map<std::weak_ptr<Storage>, Memory*, std::owner_less<>> by_storage_;
  std::map<std::weak_ptr<TensorImpl>, Alias*, std::owner_less<>> by_tensor_;
  std::string refusal_;  ///< kept, since the pass may catch the error
  Index computed_bytes_ = 0;
  std::vector<Index> clamped_sizes_;
};

}  // namespace rushlight
