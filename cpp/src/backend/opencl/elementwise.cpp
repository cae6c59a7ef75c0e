#include <array>
#include <utility>
#include <vector>

#include "backend/geometry.h"
#include "backend/opencl/launchers.h"
#include "rushlight/error.h"

namespace rushlight::opencl {
namespace {

bool are_dense_floats(const Walk& walk, const Loop& loop) {
  for (int i = 0; i < Loop::kOperands; ++i) {
    const Strided& operand = loop.operands[i];
    const bool is_dense = walk.rank == 0 || (walk.rank == 1 && walk.strides[0][i] == 1);
    if (operand.buffer.handle != nullptr && (!is_dense || operand.dtype != DType::Float32))
      return false;
  }
  return true;
}

/// The constant as the result holds it. The host converts it, since it may be a float64.
std::uint64_t bits_of_constant(CopyArgs args) {
  std::uint64_t bits = 0;
  args.loop.rank = 0;
  args.loop.operands[Loop::kOut].buffer = {&bits, 0};
  cpu_backend().kernels().copy(args);
  return bits;
}

cl_float2 as_two_floats(double value) {
  const auto high = static_cast<float>(value);
  return {{high, static_cast<float>(value - high)}};
}

/// Has the CPU's kernel make float64 values, which the device then holds.
template <class Args>
void make_on_host(void (*Kernels::*kernel)(const Args&), Args args) {
  constexpr Index kBytes = sizeof(double);
  if (args.count == 0) return;
  std::vector<double> values(args.count);
  const Buffer out = std::exchange(args.out, {values.data(), 0});
  (cpu_backend().kernels().*kernel)(args);
  device_of(out).upload({out.handle, out.offset * kBytes}, values.data(), args.count * kBytes);
}

}  // namespace

void refuse_float64(DType dtype, Buffer place) {
  if (dtype != DType::Float64) return;
  fail(ErrorKind::DType, "float64 takes no arithmetic on ", device_of(place).name(),
       "; convert the tensors with .float(), or move them with .cpu()");
}

Walk walk_of(const Loop& loop) {
  for (const Strided& operand : loop.operands) {
    if (traits_of(operand.dtype).takes_arithmetic) continue;
    fail(ErrorKind::DType, operand.dtype, " is not supported on ", device_of(operand.buffer).name(),
         "; convert it on the CPU");
  }
  const Loop simple = simplify(loop);
  Walk walk{};
  walk.count = 1;
  for (int axis = simple.rank - 1; axis >= 0; --axis) {
    if (simple.shape[axis] == 1) continue;
    walk.count *= narrow(simple.shape[axis]);
    walk.shape[walk.rank] = divisor_of(simple.shape[axis]);
    for (int i = 0; i < Loop::kOperands; ++i)
      walk.strides[walk.rank][i] = narrow(simple.operands[i].strides[axis]);
    ++walk.rank;
  }
  for (int i = 0; i < Loop::kOperands; ++i)
    walk.dtypes[i] = static_cast<int>(simple.operands[i].dtype);
  return walk;
}

std::string_view expression_of(Formula formula, Term term) {
#define RUSHLIGHT_QUOTE(name, arity, kind, value, dx, dy) \
  std::array<std::string_view, 3>{#value, #dx, #dy},
  static constexpr std::array kExpressions{RUSHLIGHT_FORMULAS(RUSHLIGHT_QUOTE)};
#undef RUSHLIGHT_QUOTE
  return kExpressions[static_cast<int>(formula)][static_cast<int>(term)];
}

void map(const MapArgs& args) {
  const Strided* operands = args.loop.operands;
  for (const Strided& operand : args.loop.operands) refuse_float64(operand.dtype, operand.buffer);
  const Walk walk = walk_of(args.loop);
  const bool is_real = args.arithmetic == DType::Float32;
  const Source source = Source("map.cl")
                            .define(is_real ? "REAL_ARITHMETIC" : "INTEGER_ARITHMETIC", "")
                            .define("EXPRESSION", expression_of(args.formula, args.term))
                            .define("DENSE", is_real && are_dense_floats(walk, args.loop) ? 1 : 0);
  OpenClDevice& device = device_of(operands[Loop::kOut].buffer);
  const auto launch = [&](const Source& program, const auto&... check) {
    device.launch(program, "map", device.items(walk.count), walk, static_cast<float>(args.p),
                  static_cast<float>(args.q), args.write, operands[Loop::kOut].buffer,
                  operands[Loop::kX].buffer, operands[Loop::kY].buffer, operands[Loop::kG].buffer,
                  check...);
  };
  if (is_real || !divides(args.formula)) return launch(source);
  launch(Source(source).define("DIVIDES", ""), Check{Check::Kind::Divisor, nullptr});
}

void copy(const CopyArgs& args) {
  const auto& [out, x, y, g] = args.loop.operands;
  const bool fills = x.buffer.handle == nullptr;
  const bool floats = out.dtype == DType::Float32 && (fills || x.dtype == DType::Float32);
  const Walk walk = walk_of(args.loop);
  OpenClDevice& device = device_of(out.buffer);
  device.launch(Source("copy.cl").define("FLOATS", floats ? 1 : 0), "copy",
                device.items(walk.count), walk, fills ? bits_of_constant(args) : 0, out.buffer,
                x.buffer);
}

void sequence(const SequenceArgs& args) {
  if (args.dtype == DType::Float64) return make_on_host(&Kernels::sequence, args);
  OpenClDevice& device = device_of(args.out);
  const Source source("sequence.cl");
  if (args.dtype == DType::Int64) {
    device.launch(source, "integers", device.items(args.count), args.count,
                  static_cast<std::uint64_t>(args.first), static_cast<std::uint64_t>(args.step),
                  args.out);
  } else {
    device.launch(source, "reals", device.items(args.count), args.count,
                  as_two_floats(args.real_first), as_two_floats(args.real_step),
                  static_cast<float>(args.real_last), args.out);
  }
}

void random(const RandomArgs& args) {
  if (args.dtype == DType::Float64) return make_on_host(&Kernels::random, args);
  constexpr Index kCountersInBlock = 16;
  OpenClDevice& device = device_of(args.out);
  const auto grid = [&](Index draws_per_counter) {
    return device.items(ceil_div(args.count, draws_per_counter * kCountersInBlock) *
                        kCountersInBlock);
  };
  const Source source("random.cl");
  if (args.distribution == Distribution::Integer) {
    device.launch(source, "integers", grid(2), args.count, args.seed, args.stream, args.bound,
                  args.out);
  } else {
    device.launch(source, "reals", grid(4), args.count, args.seed, args.stream,
                  args.distribution == Distribution::Normal, static_cast<float>(args.offset),
                  static_cast<float>(args.scale), args.out);
  }
}

}  // namespace rushlight::opencl
