#pragma once

#include <deque>
#include <map>
#include <set>

#include "autograd/watcher.h"
#include "graph/captured_pass.h"

namespace rushlight {

[[noreturn]] void refuse_to_freeze(const std::string& reason);

/// Makes a graph of one run of a forward pass. In the graph no value ever changes: a write in place
/// makes a new value, and new ones for the tensor that it views and for that tensor's other views.
class GraphCapture final : public Watcher, public SizeWatch {
 public:
  /// Weak, so that tracing keeps no activation alive.
  using Storages = std::set<std::weak_ptr<Storage>, std::owner_less<>>;

  /// The model's tensors, which the pass may not change. Only the weights' names are in its file.
  struct State {
    Named<Tensor> weights, buffers;
  };

  /// For a run that follows the sizes, and computes nothing that depends on the inputs. A larger
  /// tensor than these allow is a std::bad_alloc.
  struct ShapesOnly {
    Index most_bytes, most_computed_bytes;
  };

  /// `from_inputs` collects the memory that depends on the inputs, over all runs of one pass.
  GraphCapture(const State& state, Storages& from_inputs, std::optional<ShapesOnly> mode = {});

  /// A constant that is one of the weights shares its memory.
  CapturedPass run(const Forward& forward, Inputs inputs);
  /// Of any one tensor in the run.
  Index largest_bytes() const { return largest_bytes_; }
  bool has_refused() const { return !refusal_.empty(); }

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
    bool is_input = false, from_inputs = false;
    /// Counts the writes to all memories that would be one at sizes where no copy is needed.
    std::shared_ptr<std::uint64_t> joint_writes = std::make_shared<std::uint64_t>(0);
    std::uint64_t joint_writes_seen = 0;
  };

  Tensor apply(std::shared_ptr<const Op> op, Inputs inputs, bool in_place) override;
  std::vector<Tensor> apply_for_all(std::shared_ptr<const Op> op, Inputs inputs) override;
  void read(const Tensor& tensor) override;
  void bypass(std::string_view what) override;
  SizeWatch* size_watch() override { return shapes_only_ ? this : nullptr; }

  std::optional<Index> variable_for(const Tensor& tensor, int axis) override;
  Index op_count() const override { return op_count_; }
  void note(SizeUse use, const SizeFormula& formula) override { notes_.push_back({use, formula}); }
  void note_slice(std::optional<Index> start, std::optional<Index> stop) override;
  Index variable_for(CapturedPass::Read read);
  /// If the op is a slice.
  void add_slice_bounds(Record& attributes, Inputs inputs);

  std::vector<Tensor> results_of(const std::shared_ptr<const Op>& op, const Graph::Node& node,
                                 Inputs inputs, bool in_place);

  [[noreturn]] void refuse(const std::string& reason);
  Graph::Node node_for(const Op& op, Inputs inputs);
  bool takes_from_inputs(const Graph::Node& node) const;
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
  bool depends_on_strides_ = false;  ///< whether it read a memory that missed such a write
  std::string refusal_;              ///< kept, since the pass may catch the error
  Index largest_bytes_ = 0, op_count_ = 0;

  std::optional<ShapesOnly> shapes_only_;
  std::vector<CapturedPass::Read> reads_;
  std::map<std::pair<Index, int>, Index> variables_;  ///< by node and axis
  std::vector<CapturedPass::Note> notes_;
  std::optional<std::array<std::optional<Index>, 2>> slice_bounds_;  ///< of the next op
};

}  // namespace rushlight
