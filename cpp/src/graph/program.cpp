#include "graph/program.h"

#include <map>

#include "array/compute.h"
#include "array/storage.h"
#include "core/profiler.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "graph/evaluate.h"
#include "graph/limits.h"
#include "ops/catalog.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

/// The temporaries of one run. They come from the device's pool, so an idle model holds none.
class Slots {
 public:
  Slots(Backend& backend, const std::vector<Index>& bytes)
      : backend_(backend), bytes_(bytes), handles_(scratch_.take<void*>(std::ssize(bytes))) {}
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;
  ~Slots() {
    while (taken_-- > 0) backend_.release(handles_[taken_], bytes_[taken_]);
  }

  void allocate() {
    for (; taken_ < std::ssize(bytes_); ++taken_)
      handles_[taken_] = backend_.allocate(bytes_[taken_]);
  }
  void* operator[](Index slot) const { return handles_[slot]; }

 private:
  Backend& backend_;
  const std::vector<Index>& bytes_;
  Scratch scratch_;
  void** handles_;
  Index taken_ = 0;
};

}  // namespace

class Program::Planner final : public Backend, public Evaluation {
 public:
  Planner(Program& program, const Graph& graph, Limits limits)
      : program_(program), graph_(graph), limits_(limits) {
    note_in(program.launches_);
  }

  /// Has the ops write an output straight to its port if they can, and copies it there otherwise.
  void bind_output(const Array& value) {
    const Block& block = block_of(value);
    const bool direct = block.port < 0 && block.constant == nullptr && value.is_contiguous() &&
                        value.offset() == 0 &&
                        value.numel() * size_of(value.dtype()) == block.bytes;
    const Array output = direct ? value : Array::empty(value.shape(), value.dtype(), Device(*this));
    if (!direct) copy(output, value);
    block_of(output).port = program_.input_count_ + std::ssize(program_.outputs_);
    program_.outputs_.push_back({value.dtype(), value.shape()});
  }

  /// Brings the next values of the state to its ports. One may still lie in another's, so those
  /// are set aside first.
  void update_state(std::span<const Tensor> next) {
    std::vector<std::pair<Array, Array>> copies;
    for (std::size_t i = 0; i < next.size(); ++i) {
      const Array& value = next[i].array();
      const auto& [dtype, shape] = program_.types_[graph_.state[i]];
      if (value.dtype() != dtype || value.shape() != shape)
        fail(ErrorKind::Shape, "input ", graph_.state[i], " is state of shape ", shape,
             ", but becomes ", value.dtype(), " of shape ", value.shape());
      const Index port = block_of(value).port;
      if (port == graph_.state[i] && value.is_contiguous()) continue;  // written in place
      copies.emplace_back(input(graph_.state[i], {dtype, shape}).array(),
                          is_state(port) ? copy_of(value) : value);
    }
    for (const auto& [port, value] : copies) copy(port, value);
  }

  /// Gives each temporary the smallest free slot that holds it or, failing that, grows the largest.
  void plan_slots() {
    std::vector<Index>& sizes = program_.slot_bytes_;
    std::multimap<Index, Index> free;
    for (const auto& [block, is_released] : events_) {
      if (block->port >= 0 || block->constant != nullptr) continue;
      if (is_released) {
        free.emplace(sizes[block->slot], block->slot);
      } else if (free.empty()) {
        block->slot = std::ssize(sizes);
        sizes.push_back(block->bytes);
      } else {
        const auto fitting = free.lower_bound(block->bytes);
        block->slot = free.extract(fitting != free.end() ? fitting : std::prev(fitting)).mapped();
        sizes[block->slot] = std::max(sizes[block->slot], block->bytes);
      }
    }
  }

  void check_planned_bytes() const {
    double total = 0;
    for (const Index bytes : program_.slot_bytes_) total += static_cast<double>(bytes);
    for (const Block& block : program_.blocks_)
      total += block.port >= 0 ? static_cast<double>(block.bytes) : 0;
    if (limits_ == Limits::Enforced && total > kMostPlannedBytes)
      fail(ErrorKind::Format, "the graph needs ", total, " bytes to run, and the limit is ",
           kMostPlannedBytes);
  }

 private:
  struct Event {
    Block* block;
    bool is_released;
  };

  static Block& block_of(const Array& array) {
    return *static_cast<Block*>(array.storage()->handle());
  }

  bool is_state(Index port) const { return std::ranges::count(graph_.state, port) > 0; }

  std::string name() const override { return "plan"; }
  const Kernels& kernels() const override { return noting_kernels(); }

  void* allocate(Index bytes) override {
    // With room for every release, which cannot fail.
    if (const std::size_t needed = 2 * program_.blocks_.size() + 2; events_.capacity() < needed)
      events_.reserve(2 * needed);
    Block* block = &program_.blocks_.emplace_back(Block{bytes});
    events_.push_back({block, false});
    return block;
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): allocate() has reserved the room
  void release(void* handle, Index /*bytes*/) noexcept override {
    events_.push_back({static_cast<Block*>(handle), true});
  }

  Tensor input(Index number, const TensorType& type) override {
    const Array array = Array::empty(type.shape, type.dtype, Device(*this));
    block_of(array).port = number;
    return Tensor(array);
  }

  Tensor constant(const Tensor& value) override {
    const Array& real = value.array();
    const Array stand_in = Array::empty({0}, real.dtype(), Device(*this));
    block_of(stand_in).constant = real.storage()->handle();
    return Tensor(stand_in.window(real.shape(), real.strides(), real.offset()));
  }

  bool may_overwrite(const Array& value) const override {
    const Block& block = block_of(value);
    return block.constant == nullptr && (block.port < 0 || is_state(block.port));
  }

  void observe(const Tensor& value) override {
    Dims sizes = value.shape();
    for (Index& size : sizes) size = std::max<Index>(size, 1);
    if (limits_ == Limits::Enforced && sizes.product() > kMostElements)
      fail(ErrorKind::Format, "shape ", value.shape(), " exceeds the limit of ", kMostElements,
           " elements");
    program_.ops_.resize(program_.launches_.size(), graph_.nodes[program_.types_.size()].op);
    program_.types_.push_back({value.dtype(), value.shape()});
  }

  Program& program_;
  const Graph& graph_;
  Limits limits_;
  std::vector<Event> events_;
};

Program::Program(const Graph& graph, const Sizes& sizes, Limits limits)
    : input_count_(graph.input_count()) {
  Planner planner(*this, graph, limits);
  try {
    const std::vector<Tensor> outputs = planner.run(graph, sizes, Device(planner));
    const std::size_t returned = graph.returned().size();
    for (std::size_t i = 0; i < returned; ++i) planner.bind_output(outputs[i].array());
    planner.update_state(std::span(outputs).subspan(returned));
  } catch (const std::bad_alloc&) {
    if (limits == Limits::Ignored) throw;
    fail(ErrorKind::Format, "a tensor of the graph exceeds the limit of ", kMostElements,
         " elements");
  }
  ops_.resize(launches_.size(), "output");
  planner.plan_slots();
  planner.check_planned_bytes();
}

void Program::run(const Buffer* ports, Device device) const {
  Slots slots(device.backend(), slot_bytes_);
  slots.allocate();
  const Kernels& kernels = device.backend().kernels();
  const auto place = [&](Buffer& buffer) {
    const auto* block = static_cast<const Block*>(buffer.handle);
    if (block->port >= 0) {
      buffer = {ports[block->port].handle, ports[block->port].offset + buffer.offset};
    } else {
      buffer.handle = block->slot >= 0 ? slots[block->slot] : block->constant;
    }
  };
  const Placer placer = std::cref(place);  // which allocates nothing
  const auto step = [&](Index number) {
    const Profiler::Span span(ops_[number], "frozen");
    launches_[number](kernels, placer);
  };
  run_as_long_work(job_of(step, std::ssize(launches_), 0));
}

}  // namespace rushlight
