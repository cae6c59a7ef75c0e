#include "bindings/nn/packed_sequence.h"

namespace rushlight::python {

nn::PackedSequence packed_from(const PackedFields& fields) {
  return {fields.at(0), fields.at(1), fields.at(2), fields.at(3), fields.at(4), fields.at(5)};
}

PackedFields fields_of(const nn::PackedSequence& sequence) {
  return {sequence.data,   sequence.batch_sizes, sequence.sorted_indices, sequence.unsorted_indices,
          sequence.padded, sequence.lengths};
}

void bind_packed_sequences(py::module_& module) {
  using Tensors = std::vector<Tensor>;
  module.def(
      "pad_sequence",
      [](const Tensors& sequences, bool batch_first, double value, const std::string& side) {
        return nn::pad_sequence(sequences, batch_first, value, side);
      },
      "sequences"_a, "batch_first"_a, "padding_value"_a, "padding_side"_a);
  module.def("unpad_sequence", nn::unpad_sequence, "padded_sequences"_a, "lengths"_a,
             "batch_first"_a);
  module.def(
      "pack_padded_sequence",
      [](const Tensor& input, const Tensor& lengths, bool batch_first, bool enforce_sorted) {
        return fields_of(nn::pack_padded_sequence(input, lengths, batch_first, enforce_sorted));
      },
      "input"_a, "lengths"_a, "batch_first"_a, "enforce_sorted"_a);
  module.def(
      "pad_packed_sequence",
      [](const PackedFields& sequence, bool batch_first, double value, std::optional<Index> total) {
        const auto [padded, lengths] =
            nn::pad_packed_sequence(packed_from(sequence), batch_first, value, total);
        return std::pair(padded, lengths);
      },
      "sequence"_a, "batch_first"_a, "padding_value"_a, "total_length"_a);
  module.def(
      "pack_sequence",
      [](const Tensors& sequences, bool enforce_sorted) {
        return fields_of(nn::pack_sequence(sequences, enforce_sorted));
      },
      "sequences"_a, "enforce_sorted"_a);
  module.def(
      "unpack_sequence",
      [](const PackedFields& sequence) { return nn::unpack_sequence(packed_from(sequence)); },
      "packed_sequences"_a);
}

}  // namespace rushlight::python
