// Plain loops for the dtypes that have no tuned kernel. This folder is compiled once, for the
// baseline, and every instruction set's kernels hand such work on to it.
#pragma once

#include "backend/cpu/elements.h"
#include "backend/kernels.h"

namespace rushlight::cpu::plain {

using CopyTile = void (*)(const Tile& to, const Tile& from, Index rows, Index columns);
/// Where one dtype or both take no arithmetic. `copy` converts between any two.
void convert_narrow(const Tile& to, const Tile& from, Index rows, Index columns, CopyTile copy);

// For float64.
RowsFunction value_function(Formula formula);
RowsFunction derivative_function(Formula formula, Term term);
void reduce(const ReduceArgs& args);
void softmax(const SoftmaxArgs& args);
void softmax_gradient(const SoftmaxArgs& args);
void random(const RandomArgs& args);
void update(const UpdateArgs& args);

/// For float64, int64 and int32.
void matmul(const MatmulArgs& args);

// For float32 too, since vectors would not help.
void nll(const NllArgs& args);
void nll_gradient(const NllArgs& args);
void check_probabilities(const ProbabilityArgs& args);

RUSHLIGHT_COLD_KERNELS(RUSHLIGHT_DECLARE_KERNEL)

}  // namespace rushlight::cpu::plain
