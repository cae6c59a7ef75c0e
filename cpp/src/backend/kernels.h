// The whole of what a backend computes. Kernels see buffers and plain structs, never a tensor, and
// trust their arguments: the ops have checked them. Their floats are float32, unless a `dtype`
// says Float64, which a backend may refuse.
//
// A frozen model can replay a kernel whose arguments have list_buffers().
#pragma once

#include <cstdint>

#include "backend/formulas.h"
#include "rushlight/types.h"

namespace rushlight {

/// A place in a backend's memory. Optional operands have a null handle.
struct Buffer {
  void* handle;
  Index offset;  ///< in elements
};

/// What a cold kernel reads or writes of a buffer: `count` elements from its offset on.
struct Region {
  Buffer& buffer;
  DType dtype;
  Index count;
  enum class Use : std::uint8_t { Read, Overwritten } use;

  operator Buffer&() const { return buffer; }
};

// Element by element

struct Strided {
  Buffer buffer;
  DType dtype;
  Index strides[kMaxRank];
};

/// A result and up to three inputs, all of one shape and any dtypes. An input either is the result
/// or does not overlap it.
struct Loop {
  static constexpr int kOut = 0, kX = 1, kY = 2, kG = 3, kOperands = 4;
  int rank;
  Index shape[kMaxRank];
  Strided operands[kOperands];

  void list_buffers(auto visit) {
    visit(operands[kOut].buffer, operands[kX].buffer, operands[kY].buffer, operands[kG].buffer);
  }
};

struct MapArgs {
  Loop loop;
  Formula formula;
  Term term;
  DType arithmetic;  ///< Float32, Float64, Int64, UInt8 or, for a formula of bits, Bool
  double p, q;
  Write write;

  void list_buffers(auto visit) { loop.list_buffers(visit); }
};

/// Copies x to the result, converting its dtype. Without an x, fills the result with the constant.
struct CopyArgs {
  Loop loop;
  DType constant_dtype;  ///< Float64 or Int64: which of the next two counts
  double real;
  Index integer;

  void list_buffers(auto visit) { loop.list_buffers(visit); }
};

/// Fills dense [count] with first + i * step, as Int64 or, worked out in double, as floats.
struct SequenceArgs {
  DType dtype;
  Index count;
  Index first, step;                        ///< for Int64
  double real_first, real_step, real_last;  ///< for floats, which end on exactly `real_last`
  Buffer out;

  void list_buffers(auto visit) { visit(out); }
};

// Indexing

/// Fails if an Int64 index in x lies outside its axis. Then, unless x is the result, writes the
/// offsets there: index * stride.
struct OffsetsArgs {
  Loop loop;
  const char* op;  ///< for that error
  Index size, stride;
  bool wraps;  ///< whether a negative index counts from the end
  Write write;

  void list_buffers(auto visit) { loop.list_buffers(visit); }
};

/// The loop runs over the values (its result). The element of x that goes with a value lies at the
/// value's offset (y * `offset_unit`) from where x's strides lead. `gather` writes the values;
/// `scatter` writes x, in a fixed order. Both have one dtype.
struct IndexedArgs {
  Loop loop;
  Index offset_unit;
  const char* op;  ///< for the error
  Index bound;     ///< unless 0, y holds plain indices, and one outside [0, bound) is an error
  Write write;     ///< of `scatter`
  Index extent;    ///< x's elements, if they lie densely from its buffer on, and otherwise 0

  void list_buffers(auto visit) { loop.list_buffers(visit); }
};

/// For each row of dense [rows, length], the Int64 positions of its first `count` values in sorted
/// order. Ties keep their order, and NaN is greater than every number.
struct SortArgs {
  DType dtype;  ///< Float32, Float64 or Int64
  Index rows, length, count;
  bool descending;
  Buffer in, out;

  void list_buffers(auto visit) { visit(in, out); }
};

// Reductions

#define RUSHLIGHT_REDUCTIONS Sum, Max, Min, ArgMax, ArgMin
enum class Reduction : std::uint8_t { RUSHLIGHT_REDUCTIONS };

/// Dense [outer, length, inner] to [outer, inner], of floats, Int64, UInt8 or Bool. A sum of
/// integers is Int64. The two Arg forms take inner = 1 and give Int64; the first extreme wins. NaN
/// beats every number.
struct ReduceArgs {
  Reduction reduction;
  DType dtype;
  Index outer, length, inner;
  double divisor;  ///< of a sum of floats
  Buffer in, out;

  void list_buffers(auto visit) { visit(in, out); }
};

inline DType result_of(Reduction reduction, DType dtype) {
  const bool counts = reduction == Reduction::Sum && !is_floating(dtype);
  return counts || reduction >= Reduction::ArgMax ? DType::Int64 : dtype;
}

/// Running sums along the middle axis of dense [outer, length, inner], of floats or Int64.
struct ScanArgs {
  DType dtype;
  Index outer, length, inner;
  bool from_end;
  Buffer in, out;

  void list_buffers(auto visit) {
    const Index count = outer * length * inner;
    visit(Region{in, dtype, count, Region::Use::Read},
          Region{out, dtype, count, Region::Use::Overwritten});
  }
};

// Products

/// A unary formula, if `applies`.
struct Activation {
  bool applies;
  Formula formula;
  float p, q;
};

/// What a frozen model fuses into a product: out = activation(product + bias + addend). Any of it
/// needs Write::Overwrite.
struct Fusion {
  bool packed;    ///< whether the weight is what `pack_matrix` or `pack_conv` wrote
  Buffer addend;  ///< optional, and laid out like the result
  Activation activation;
  /// For a convolution whose packed weight serves images of any size: that of `in` to tune for.
  Index typical_height = 0, typical_width = 0;
};

struct Matrices {
  Buffer buffer;
  Index batch_stride, row_stride, column_stride;
};

/// Dense out[batch, rows, columns] = left[batch, rows, depth] right[batch, depth, columns] + bias.
struct MatmulArgs {
  Index batch, rows, depth, columns;
  Matrices left, right;
  Buffer bias;  ///< [columns], optional
  Buffer out;
  Write write;
  Fusion fusion;                 ///< a packed `right` is one matrix, and needs a dense `left`
  DType dtype = DType::Float32;  ///< Float64 takes no fusion

  void list_buffers(auto visit) { visit(left.buffer, right.buffer, bias, out, fusion.addend); }
};

/// Output i reads the inputs i * stride - padding + tap * dilation, for taps below `kernel`.
struct Sweep {
  Index in, out, kernel, stride, padding, dilation;
};

/// Images are dense [batch, height, width, channels]. The weight is dense
/// [out_channels, in_channels / groups, kernel height, kernel width]. Each of the three kernels
/// writes one of `in`, `weight` and `out`, and reads the other two.
struct ConvArgs {
  Index batch, in_channels, out_channels, groups;
  Sweep y, x;
  float padding_value;
  Buffer in, weight, out;
  Buffer bias;  ///< optional: added to the image that is written
  Write write;
  Fusion fusion;

  void list_buffers(auto visit) { visit(in, weight, out, bias, fusion.addend); }
};

// Pooling

/// Which inputs along one axis belong to an output.
enum class WindowRule : std::uint8_t {
  Sliding,   ///< as Sweep says, less the cells beyond the edges
  Adaptive,  ///< equal shares of the axis, rounded outward
  Nearest,   ///< the inputs j with floor(j * scale) = i: the transpose of upsampling
};

struct PoolAxis {
  WindowRule rule;
  Sweep sweep;
  float scale;
};

enum class Pooling : std::uint8_t {
  Max,
  Sum,
  Mean,        ///< divides by the number of real cells
  PaddedMean,  ///< counts the padding too
};

/// Images are dense [batch, height, width, channels]. `pool` reads `in` and writes `out`; `unpool`
/// is its transpose.
struct PoolArgs {
  Pooling pooling;
  Index batch, channels;
  PoolAxis y, x;
  Buffer in, out;
  Buffer winners;  ///< for Max: like `out`, the tap that won. Optional in `pool`
  Write write;     ///< always Overwrite in a Max `pool`

  void list_buffers(auto visit) { visit(in, out, winners); }
};

// Normalisation

/// x and y are dense [slabs, rows, channels]. In each slab, each run of `group_size` channels (the
/// last may be shorter) has one mean and variance. A batch norm has one slab and groups of one.
struct NormArgs {
  Index slabs, rows, channels, group_size;
  float epsilon;
  bool measure;           ///< whether the statistics come from x, or are given
  float slope;            ///< of a leaky ReLU that follows the norm; 1 for none
  Buffer mean, variance;  ///< [slabs, groups]; the variance is the biased one
  Buffer scale, shift;    ///< [channels], optional
  Buffer x, y;
  bool planar;  ///< whether x and y are [slabs, channels, rows] instead, which needs `measure`

  void list_buffers(auto visit) { visit(mean, variance, scale, shift, x, y); }
};

/// `norm.y` holds the gradient of y.
struct NormGradientArgs {
  NormArgs norm;
  Buffer dx;              ///< optional, and may be `norm.y`
  Buffer dscale, dshift;  ///< [channels], overwritten
  Write write;            ///< of dx
};

// Classes

/// Along the middle axis of dense [outer, length, inner].
struct SoftmaxArgs {
  Index outer, length, inner;
  bool logarithm;
  Buffer x, y;
  Buffer dy;    ///< for the gradient, which reads y and dy, and writes x
  Write write;  ///< of the gradient
  DType dtype = DType::Float32;

  void list_buffers(auto visit) { visit(x, y, dy); }
};

/// losses[row] = -weight[label] * scores[row / inner, label, row % inner], or 0 where the label is
/// the ignored one. Any other label outside the classes is an error.
struct NllArgs {
  const char* op;  ///< for that error
  Index rows, classes, inner, ignored_label;
  Buffer scores;         ///< the gradient writes the labels' among these, and reads `losses`
  Buffer labels;         ///< Int64
  Buffer class_weights;  ///< optional
  Buffer losses;
  Buffer row_weights;  ///< optional: weight[label], or 0
  DType dtype = DType::Float32;

  void list_buffers(auto visit) { visit(scores, labels, class_weights, losses, row_weights); }
};

/// Fails unless two single floats lie in [0, 1].
struct ProbabilityArgs {
  const char* op;  ///< for that error
  const char* role;
  Buffer lowest, highest;
  DType dtype = DType::Float32;
};

// Random numbers

enum class Distribution : std::uint8_t { Uniform, Normal, Integer };

/// Element i is a function of (seed, stream, i) alone. It is offset + scale * a standard draw or,
/// for Integer, an Int64 from 0 to below `bound`.
struct RandomArgs {
  Distribution distribution;
  std::uint64_t seed, stream;
  double offset, scale;
  std::uint64_t bound;
  Index count;
  Buffer out;
  DType dtype = DType::Float32;  ///< unless the draws are integers
};

// Optimizers

#define RUSHLIGHT_UPDATE_RULES Sgd, Adam, RmsProp, Adadelta
enum class UpdateRule : std::uint8_t { RUSHLIGHT_UPDATE_RULES };

/// One parameter, with its gradient and its state in the same dense layout.
struct UpdateSlot {
  Index count;
  Buffer parameter, gradient;
  Buffer state[3];  ///< as optim/fused.cpp names them; optional
  double step;      ///< counts from 1
};

struct UpdateArgs {
  UpdateRule rule;
  const UpdateSlot* slots;
  Index slot_count;
  double rate, weight_decay, momentum, dampening, smoothing, epsilon;
  bool nesterov, decoupled_decay, maximize;
  DType dtype = DType::Float32;
};

// Sequences. Each of these has a header of its own in this folder.

struct AttentionArgs;
struct AttentionGradientArgs;
struct RecurrenceArgs;
struct RecurrenceGradientArgs;

// Each entry is X(result, name, parameters). The two that pack return how many floats the packed
// weight takes, and write them if `to` has a handle. The result serves any batch size.
// clang-format off
#define RUSHLIGHT_KERNELS(X) \
  X(void, map, (const MapArgs&)) \
  X(void, copy, (const CopyArgs&)) \
  X(void, sequence, (const SequenceArgs&)) \
  X(void, offsets, (const OffsetsArgs&)) \
  X(void, gather, (const IndexedArgs&)) \
  X(void, scatter, (const IndexedArgs&)) \
  X(void, sort, (const SortArgs&)) \
  X(void, reduce, (const ReduceArgs&)) \
  X(void, matmul, (const MatmulArgs&)) \
  X(void, conv, (const ConvArgs&)) \
  X(void, conv_transposed, (const ConvArgs&)) \
  X(void, conv_weight_gradient, (const ConvArgs&)) \
  X(Index, pack_matrix, (const MatmulArgs&, Buffer to)) \
  X(Index, pack_conv, (const ConvArgs&, bool transposed, Buffer to)) \
  X(void, pool, (const PoolArgs&)) \
  X(void, unpool, (const PoolArgs&)) \
  X(void, norm, (const NormArgs&)) \
  X(void, norm_gradient, (const NormGradientArgs&)) \
  X(void, softmax, (const SoftmaxArgs&)) \
  X(void, softmax_gradient, (const SoftmaxArgs&)) \
  X(void, attention, (const AttentionArgs&)) \
  X(void, attention_gradient, (const AttentionGradientArgs&)) \
  X(void, recurrence, (const RecurrenceArgs&)) \
  X(void, recurrence_gradient, (const RecurrenceGradientArgs&)) \
  X(void, nll, (const NllArgs&)) \
  X(void, nll_gradient, (const NllArgs&)) \
  X(void, check_probabilities, (const ProbabilityArgs&)) \
  X(void, random, (const RandomArgs&)) \
  X(void, update, (const UpdateArgs&))

// Cold kernels are written once, in cpu/plain, and other devices run them through the host. Their
// arguments list Regions.
#define RUSHLIGHT_COLD_KERNELS(X) \
  X(void, scan, (const ScanArgs&))
// clang-format on

#define RUSHLIGHT_ALL_KERNELS(X) RUSHLIGHT_KERNELS(X) RUSHLIGHT_COLD_KERNELS(X)

// A backend declares its functions with the first of these, and fills its table with the second.
#define RUSHLIGHT_DECLARE_KERNEL(result, name, parameters) result name parameters;
#define RUSHLIGHT_LIST_KERNEL(result, name, parameters) name,

struct Kernels {
#define RUSHLIGHT_POINT_AT(result, name, parameters) result(*name) parameters;
  RUSHLIGHT_ALL_KERNELS(RUSHLIGHT_POINT_AT)
#undef RUSHLIGHT_POINT_AT
};

}  // namespace rushlight
