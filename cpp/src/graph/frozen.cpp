#include "rushlight/frozen.h"

#include "array/compute.h"
#include "array/host.h"
#include "array/storage.h"
#include "autograd/node.h"
#include "autograd/watcher.h"
#include "core/scratch.h"
#include "graph/evaluate.h"
#include "graph/optimize.h"
#include "graph/plans.h"
#include "ops/checks.h"
#include "rushlight/nn/module.h"

namespace rushlight {
namespace {

void check_port(std::string_view role, std::size_t number, const Array& array,
                const TensorType& type) {
  if (array.defined() && TensorType{array.dtype(), array.shape()} == type && array.is_contiguous())
    return;
  fail(ErrorKind::Shape, "the frozen model's ", role, ' ', number, " must be contiguous ",
       type.dtype, " of shape ", type.shape, ", but is ", array.dtype(), " of shape ",
       array.shape(), " with strides ", array.strides());
}

}  // namespace

class FrozenModel::Runner {
 public:
  Runner(Graph plain, Device place)
      : graph(optimized(std::move(plain), place)), device(place), plans(graph) {
    const Sizes ones = Sizes::filled(graph.examples[0].size(), 1);
    for (Index input = 0; input < graph.input_count(); ++input)
      inputs_.push_back(
          {type_from(graph.nodes[input].attributes_at(ones)).shape, graph.dims_of(input)});
  }

  /// Checks the inputs' shapes, and returns the plan for their sizes.
  std::shared_ptr<const Program> program_for(std::span<const Array> inputs) const {
    if (inputs.size() != inputs_.size())
      fail(ErrorKind::DType, "the frozen model takes ", inputs_.size(), " inputs, but got ",
           inputs.size());
    Sizes sizes = Sizes::filled(graph.examples[0].size(), kUnknown);
    for (Index i = 0; i < std::ssize(inputs); ++i) {
      if (inputs[i].defined()) check_device(inputs[i]);
      if (!inputs_[i].matches(inputs[i].shape(), sizes)) reject_shape(i, inputs[i].shape());
    }
    return plans.at(sizes);
  }

  /// Of a model with at most one dynamic dimension.
  Sizes sizes_for(Index batch) const {
    if (graph.dims.size() > 1)
      fail(ErrorKind::Value, "the frozen model has ", graph.dims.size(),
           " dynamic dimensions, and needs a size for each: give it arrays, or Sizes");
    return Sizes::filled(graph.examples[0].size(), batch);
  }

  /// Of the first input, where every dynamic size is 1.
  Index least_elements() const { return inputs_[0].shape.product(); }

  void check_device(const Array& array) const {
    if (array.device() != device)
      fail(ErrorKind::State, "the frozen model is on ", device.name(), ", but got a tensor on ",
           array.device().name());
  }

  /// Call it before a run that writes these inputs.
  void claim_state(std::span<const Array> inputs, const Program& program) const {
    for (const Index input : graph.state) {
      const Array& state = inputs[input];
      check_port("state, input", input, state, program.inputs()[input]);
      check_writable("the frozen model", state);
      if (std::ranges::any_of(inputs, [&](const Array& other) {
            return &other != &state && state.may_overlap(other);
          }))
        fail(ErrorKind::Value, "the frozen model's state, input ", input,
             ", overlaps another input");
      state.note_write();
    }
  }

  const Graph graph;
  const Device device;
  const Plans plans;

 private:
  static constexpr Index kUnknown = -1;

  struct Input {
    /// Fills in the sizes that are still unknown.
    bool matches(const Dims& given, Sizes& sizes) const {
      if (given.size() != shape.size()) return false;
      for (int axis = 0; axis < shape.size(); ++axis) {
        if (dims[axis] >= 0 && sizes[dims[axis]] == kUnknown) sizes[dims[axis]] = given[axis];
        if (given[axis] != (dims[axis] >= 0 ? sizes[dims[axis]] : shape[axis])) return false;
      }
      return true;
    }

    Dims shape, dims;
  };

  [[noreturn]] void reject_shape(Index input, const Dims& given) const {
    const auto& [shape, dims] = inputs_[input];
    std::string wanted;
    for (int axis = 0; axis < shape.size(); ++axis)
      wanted += text(axis > 0 ? ", " : "",
                     dims[axis] >= 0 ? graph.dims[dims[axis]].name : text(shape[axis]));
    fail(ErrorKind::Shape, "the frozen model's input ", input, " must have shape [", wanted,
         "], but has shape ", given,
         inputs_.size() > 1 && !graph.dims.empty() ? "; equal names are equal sizes" : "");
  }

  std::vector<Input> inputs_;
};

namespace {

void note_run() {
  if (Watcher* watcher = Watcher::current()) watcher->bypass("a model that is already frozen");
}

void run_on_arrays(const Program& program, std::span<const Array> inputs,
                   std::span<const Array> outputs) {
  note_run();
  Scratch scratch;
  auto* ports = scratch.take<Buffer>(std::ssize(inputs) + std::ssize(outputs));
  std::ranges::transform(outputs, std::ranges::transform(inputs, ports, buffer_of).out, buffer_of);
  program.run(ports, inputs[0].device());
}

[[noreturn]] void reject_overlap() {
  fail(ErrorKind::Value, "the frozen model's output overlaps an input or another output");
}

}  // namespace

FrozenModel::FrozenModel(Graph graph, Device device)
    : runner_(std::make_shared<const Runner>(std::move(graph), device)) {}

Device FrozenModel::device() const { return runner_->device; }

Tensor FrozenModel::operator()(const Tensor& input) const {
  if (const std::size_t count = runner_->graph.returned().size(); count != 1)
    fail(ErrorKind::Value, "the frozen model has ", count,
         " outputs; pass it a list of inputs to get them all");
  return (*this)({&input, 1})[0];
}

std::vector<Tensor> FrozenModel::operator()(Inputs inputs) const {
  std::vector<Array> arrays;
  arrays.reserve(inputs.size() + runner_->graph.outputs.size());
  for (const Tensor& input : inputs) arrays.push_back(input.array());
  const std::shared_ptr<const Program> program = runner_->program_for(arrays);
  runner_->claim_state(arrays, *program);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const DType dtype = program->inputs()[i].dtype;
    // Only what changes no meaning: bytes are not the floats that they were prepared into.
    const bool are_whole_features = is_floating(dtype) && arrays[i].rank() == 2 && !preparation() &&
                                    size_of(arrays[i].dtype()) > 1;
    if ((kind_of(arrays[i].dtype()) != kind_of(dtype) && !are_whole_features) ||
        (!is_floating(dtype) && promote(arrays[i].dtype(), dtype) != dtype))
      fail(ErrorKind::DType, "the frozen model's input ", i, " must be ", dtype, ", but is ",
           arrays[i].dtype());
    arrays[i] = contiguous(converted(arrays[i], dtype));
  }
  for (const auto& [dtype, shape] : program->outputs())
    arrays.push_back(Array::empty(shape, dtype, arrays[0].device()));
  const auto outputs = std::span(arrays).subspan(inputs.size());
  run_on_arrays(*program, std::span(arrays).first(inputs.size()), outputs);
  return {outputs.begin(), outputs.end()};
}

void FrozenModel::run(std::span<const Array> inputs, std::span<const Array> outputs) const {
  const std::shared_ptr<const Program> program = runner_->program_for(inputs);
  if (outputs.size() != program->outputs().size())
    fail(ErrorKind::Value, "the frozen model has ", program->outputs().size(),
         " outputs, but got room for ", outputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    check_port("input", i, inputs[i], program->inputs()[i]);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    check_port("output", i, outputs[i], program->outputs()[i]);
    runner_->check_device(outputs[i]);
    check_writable("the frozen model", outputs[i]);
    const auto overlaps = [&](const Array& other) { return outputs[i].may_overlap(other); };
    if (std::ranges::any_of(inputs, overlaps) || std::ranges::any_of(outputs.first(i), overlaps))
      reject_overlap();
  }
  runner_->claim_state(inputs, *program);
  run_on_arrays(*program, inputs, outputs);
  for (const Array& output : outputs) output.note_write();
}

void FrozenModel::run(std::span<const float> input, std::span<float> output) const {
  const Index size = std::ssize(input) / std::max<Index>(runner_->least_elements(), 1);
  const std::shared_ptr<const Program> program = runner_->plans.at(runner_->sizes_for(size));
  const auto inputs = program->inputs();
  const auto outputs = program->outputs();
  if (inputs.size() != 1 || outputs.size() != 1 || inputs[0].dtype != DType::Float32 ||
      outputs[0].dtype != DType::Float32 || !runner_->graph.state.empty())
    fail(ErrorKind::DType,
         "the frozen model does not have just one float32 input and output, and no state; run it "
         "on arrays");
  if (std::ssize(input) != inputs[0].shape.product() ||
      std::ssize(output) != outputs[0].shape.product()) {
    fail(ErrorKind::Shape, "the frozen model takes shape ", inputs[0].shape, " to shape ",
         outputs[0].shape, ", but got ", input.size(), " values and room for ", output.size());
  }
  const std::less<const float*> before;
  if (before(input.data(), output.data() + output.size()) &&
      before(output.data(), input.data() + input.size()))
    reject_overlap();
  if (!device().is_cpu()) {
    const Tensor result =
        (*this)(Tensor(moved(host_array(input.data(), inputs[0].shape), device())));
    return copy(host_array(output.data(), outputs[0].shape), result.array());
  }
  note_run();
  const std::array<Buffer, 2> ports{{{const_cast<float*>(input.data()), 0}, {output.data(), 0}}};
  program->run(ports.data(), Device());
}

std::vector<TensorType> FrozenModel::input_types(const Sizes& sizes) const {
  const std::shared_ptr<const Program> program = runner_->plans.at(sizes);
  return {program->inputs().begin(), program->inputs().end()};
}

std::vector<TensorType> FrozenModel::output_types(const Sizes& sizes) const {
  const std::shared_ptr<const Program> program = runner_->plans.at(sizes);
  return {program->outputs().begin(), program->outputs().end()};
}

std::vector<TensorType> FrozenModel::input_types(Index batch) const {
  return input_types(runner_->sizes_for(batch));
}

std::vector<TensorType> FrozenModel::output_types(Index batch) const {
  return output_types(runner_->sizes_for(batch));
}

std::vector<std::string> FrozenModel::dim_names() const { return runner_->graph.dim_names(); }
std::vector<std::string> FrozenModel::requirements() const { return runner_->graph.requirements(); }
const std::vector<std::string>& FrozenModel::classes() const { return runner_->graph.classes; }
const std::optional<Preparation>& FrozenModel::preparation() const {
  return runner_->graph.preparation;
}

FrozenModel freeze(nn::Module& module, const Tensor& example, const DynamicDims& dynamic_dims) {
  return FrozenModel(trace(module, example, dynamic_dims),
                     module.device().value_or(example.device()));
}

}  // namespace rushlight
