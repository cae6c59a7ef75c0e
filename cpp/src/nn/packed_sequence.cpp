#include "rushlight/nn/packed_sequence.h"

#include <array>
#include <numeric>

#include "autograd/watcher.h"
#include "rushlight/error.h"
#include "rushlight/nn/functional.h"
#include "rushlight/ops.h"

namespace rushlight::nn {
namespace {

Tensor vector_of(const std::vector<Index>& values, Device device = {}) {
  return tensor({std::ssize(values)}, values, device);
}

/// Where each row of a list of steps lies in a padded batch.
class Places {
 public:
  void add(Index step, Index sequence) {
    steps_.push_back(step);
    sequences_.push_back(sequence);
  }

  Tensor taken_from(const Tensor& padded, bool batch_first) const {
    return take(padded, indices(batch_first), true);
  }

  Tensor padded(const Tensor& rows, Index time, Index batch, bool batch_first, double value) const {
    const Dims shape = rows.shape()
                           .with(0, batch_first ? time : batch)
                           .with_inserted(0, batch_first ? batch : time);
    return put_(full(shape, value, rows.dtype(), rows.device()), indices(batch_first), true, rows);
  }

 private:
  std::array<Tensor, 2> indices(bool batch_first) const {
    return {vector_of(batch_first ? sequences_ : steps_),
            vector_of(batch_first ? steps_ : sequences_)};
  }

  std::vector<Index> steps_, sequences_;
};

Places places_of_packed(const std::vector<Index>& batch_sizes, const std::vector<Index>& order) {
  Places places;
  for (Index step = 0; step < std::ssize(batch_sizes); ++step) {
    for (Index row = 0; row < batch_sizes[step]; ++row) places.add(step, order[row]);
  }
  return places;
}

std::vector<Index> ascending(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<Index> lengths_of(std::string_view op, Inputs sequences) {
  if (sequences.empty()) fail(ErrorKind::Shape, op, ": there must be at least one sequence");
  std::vector<Index> lengths;
  for (const Tensor& sequence : sequences) {
    if (sequence.rank() == 0 || sequence.shape().with(0, 0) != sequences[0].shape().with(0, 0)) {
      fail(ErrorKind::Shape, op,
           ": sequences need a first dim, and may differ only in that, but "
           "sequence 0 has shape ",
           sequences[0].shape(), " and sequence ", lengths.size(), " has shape ", sequence.shape());
    }
    lengths.push_back(sequence.size(0));
  }
  return lengths;
}

/// Checks the shapes of a padded batch and its lengths, and returns it with time first.
Tensor time_first(std::string_view op, const Tensor& padded, const Tensor& lengths,
                  bool batch_first) {
  if (padded.rank() < 2 || lengths.shape() != Dims{padded.size(batch_first ? 0 : 1)}) {
    fail(ErrorKind::Shape, op, ": the input must be ",
         batch_first ? "(batch, time, ...)" : "(time, batch, ...)",
         " with one length for each sequence, but has shape ", padded.shape(),
         ", and the lengths have shape ", lengths.shape());
  }
  return batch_first ? transpose(padded, 0, 1) : padded;
}

std::vector<Index> checked_lengths(std::string_view op, const Tensor& lengths, Index least,
                                   Index time) {
  std::vector<Index> values = lengths.to_vector<Index>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] < least || values[i] > time) {
      fail(ErrorKind::Value, op, ": lengths must be from ", least, " to the input's ", time,
           " steps, but sequence ", i, " has length ", values[i]);
    }
  }
  return values;
}

/// pad_packed_sequence() in a pass that is being traced.
PaddedSequences repadded(const PackedSequence& sequence, bool batch_first, double value,
                         std::optional<Index> total_length) {
  if (!total_length) {
    fail(ErrorKind::Unsupported,
         "freeze: the shape that pad_packed_sequence returns depends on the values of the lengths. "
         "Give it a total_length, such as the padded input's");
  }
  const Tensor& x = sequence.padded;
  const Tensor steps = arange(0, *total_length, 1, x.device());
  const Tensor last_steps = index_select(steps, 0, sequence.lengths - 1);  // which checks them
  Tensor is_real = le(unsqueeze(steps, 1), last_steps);
  while (is_real.rank() < x.rank()) is_real = unsqueeze(is_real, -1);
  std::vector<Index> widths(Index{2} * x.rank());
  widths.back() = *total_length - x.size(0);
  const Tensor padded = where(is_real, pad(x, widths), full({}, value, x.dtype(), x.device()));
  return {contiguous(batch_first ? transpose(padded, 0, 1) : padded),
          clone(to(sequence.lengths, Device()))};
}

}  // namespace

std::vector<Index> PackedSequence::checked_batch_sizes(std::string_view op) const {
  if (Watcher::current() != nullptr) {
    fail(ErrorKind::Unsupported,
         "freeze: a PackedSequence must come from pack_padded_sequence inside the forward pass. "
         "Pass in the padded input and its lengths");
  }
  if (batch_sizes.dtype() != DType::Int64 || batch_sizes.rank() != 1 || data.rank() == 0) {
    fail(ErrorKind::DType, op,
         ": a PackedSequence needs data with a dim, and batch_sizes that are "
         "a vector of int64, but has shape ",
         data.shape(), ", and ", batch_sizes.dtype(), " of shape ", batch_sizes.shape());
  }
  std::vector<Index> sizes = batch_sizes.to_vector<Index>();
  if (sizes.empty() || sizes.back() < 1 || sizes[0] > data.size(0) ||
      !std::ranges::is_sorted(sizes, std::greater()) ||
      std::accumulate(sizes.begin(), sizes.end(), Index{0}) != data.size(0)) {
    fail(ErrorKind::Value, op,
         ": the batch_sizes of a PackedSequence must be positive, must not "
         "rise, and must add up to the rows of its data (shape ",
         data.shape(), ")");
  }
  if (sorted_indices.defined() != unsorted_indices.defined())
    fail(ErrorKind::Value, op, ": a PackedSequence needs both kinds of indices, or neither");
  for (const Tensor& indices : {sorted_indices, unsorted_indices}) {
    if (indices.defined() && indices.shape() != Dims{sizes[0]}) {
      fail(ErrorKind::Shape, op, ": a PackedSequence of ", sizes[0],
           " sequences has indices of shape ", indices.shape());
    }
  }
  return sizes;
}

Tensor pad_sequence(Inputs sequences, bool batch_first, double padding_value,
                    std::string_view padding_side) {
  if (padding_side != "right" && padding_side != "left") {
    fail(ErrorKind::Value, "pad_sequence: padding_side must be 'right' or 'left', but got '",
         padding_side, "'");
  }
  const std::vector<Index> lengths = lengths_of("pad_sequence", sequences);
  const Index time = std::ranges::max(lengths);
  Places places;
  for (Index i = 0; i < std::ssize(lengths); ++i) {
    const Index first = padding_side == "left" ? time - lengths[i] : 0;
    for (Index step = 0; step < lengths[i]; ++step) places.add(first + step, i);
  }
  return places.padded(to(cat(sequences), sequences[0].dtype()), time, std::ssize(lengths),
                       batch_first, padding_value);
}

std::vector<Tensor> unpad_sequence(const Tensor& padded, const Tensor& lengths, bool batch_first) {
  const Tensor x = time_first("unpad_sequence", padded, lengths, batch_first);
  std::vector<Tensor> sequences;
  for (const Index length : checked_lengths("unpad_sequence", lengths, 0, x.size(0)))
    sequences.push_back(narrow(select(x, 1, std::ssize(sequences)), 0, 0, length));
  return sequences;
}

PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first,
                                    bool enforce_sorted) {
  constexpr std::string_view kOp = "pack_padded_sequence";
  const Tensor x = time_first(kOp, input, lengths, batch_first);
  if (Watcher::current() != nullptr)  // with copies, since packing makes them too
    return {{}, {}, {}, {}, clone(x), clone(to(to(lengths, DType::Int64), x.device()))};
  if (x.size(1) == 0)
    fail(ErrorKind::Shape, kOp, ": the input (shape ", input.shape(), ") has no sequence");

  const std::vector<Index> own = checked_lengths(kOp, lengths, 1, x.size(0));
  if (const auto rise = std::ranges::is_sorted_until(own, std::greater());
      enforce_sorted && rise != own.end()) {
    fail(ErrorKind::State, kOp, ": the lengths must be sorted in decreasing order, but ", *rise,
         " follows ", rise[-1], "; pass enforce_sorted=False");
  }
  std::vector<Index> order = ascending(std::ssize(own)), inverse = order;
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(-own[i], i); });
  std::vector<Index> batch_sizes(own[order[0]]);
  for (Index row = 0; row < std::ssize(order); ++row) {
    inverse[order[row]] = row;
    std::fill_n(batch_sizes.begin(), own[order[row]], row + 1);
  }
  const Tensor data = places_of_packed(batch_sizes, order).taken_from(input, batch_first);
  if (enforce_sorted) return {data, vector_of(batch_sizes)};
  return {data, vector_of(batch_sizes), vector_of(order, x.device()),
          vector_of(inverse, x.device())};
}

PaddedSequences pad_packed_sequence(const PackedSequence& sequence, bool batch_first,
                                    double padding_value, std::optional<Index> total_length) {
  constexpr std::string_view kOp = "pad_packed_sequence";
  if (sequence.padded.defined())
    return repadded(sequence, batch_first, padding_value, total_length);
  const std::vector<Index> batch_sizes = sequence.checked_batch_sizes(kOp);
  const Index longest = std::ssize(batch_sizes), batch = batch_sizes[0];
  if (total_length.value_or(longest) < longest) {
    fail(ErrorKind::Value, kOp, ": total_length is ", total_length.value_or(longest),
         ", but the longest sequence has ", longest, " steps");
  }
  const std::vector<Index> order = sequence.sorted_indices.defined()
                                       ? sequence.sorted_indices.to_vector<Index>()
                                       : ascending(batch);
  std::vector<Index> lengths(batch);
  for (Index row = 0, length = longest; row < batch; ++row) {
    if (order[row] < 0 || order[row] >= batch || lengths[order[row]] != 0)
      fail(ErrorKind::Value, kOp, ": sorted_indices must name each of the ", batch,
           " sequences once");
    while (batch_sizes[length - 1] <= row) --length;
    lengths[order[row]] = length;
  }
  return {
      places_of_packed(batch_sizes, order)
          .padded(sequence.data, total_length.value_or(longest), batch, batch_first, padding_value),
      vector_of(lengths)};
}

PackedSequence pack_sequence(Inputs sequences, bool enforce_sorted) {
  const Tensor lengths = vector_of(lengths_of("pack_sequence", sequences));
  return pack_padded_sequence(pad_sequence(sequences), lengths, false, enforce_sorted);
}

std::vector<Tensor> unpack_sequence(const PackedSequence& sequence) {
  const auto [padded, lengths] = pad_packed_sequence(sequence, true);
  return unpad_sequence(padded, lengths, true);
}

}  // namespace rushlight::nn
