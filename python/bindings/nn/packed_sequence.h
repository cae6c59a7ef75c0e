// rushlight.nn.utils.rnn passes a PackedSequence as the list of its six C++ fields.
#pragma once

#include "bindings/support/bindings.h"
#include "rushlight/nn/packed_sequence.h"

namespace rushlight::python {

using PackedFields = std::vector<MaybeTensor>;

nn::PackedSequence packed_from(const PackedFields& fields);
PackedFields fields_of(const nn::PackedSequence& sequence);

}  // namespace rushlight::python
