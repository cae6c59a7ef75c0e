// The steps of backend/recurrence_steps.h, each as launches of the product and of cells.cl.
#include "backend/opencl/launchers.h"
#include "backend/recurrence_steps.h"

namespace rushlight::opencl {
namespace {

/// For a RecurrentWalk.
struct Machine {
  static void multiply(const MatmulArgs& args, Index /*step*/) { matmul(args); }

  static void forward(const CellPass& pass) {
    launch("forward", pass, pass.step, pass.keeps, pass.sums, pass.bias, pass.lengths);
  }
  static void backward(const CellPass& pass) { launch("backward", pass); }

  template <class... Values>
  static void launch(const char* kernel, const CellPass& pass, const Values&... values) {
    constexpr std::string_view kNames[]{"tanh_", "relu_", "lstm_", "gru_", "projection_"};
    const Source source = Source("cells.cl")
                              .define("REAL_ARITHMETIC", "")
                              .define("CELL", kNames[static_cast<int>(pass.cell)])
                              .define("GATES", gate_count(pass.cell));
    OpenClDevice& device = device_of(pass.h);
    const Index count = pass.rows * pass.units;
    device.launch(source, kernel, device.items(count), count, divisor_of(pass.units),
                  pass.out_stride, pass.gates, pass.kept, pass.previous, pass.h, pass.c, pass.out,
                  values...);
  }
};

using Steps = RecurrentWalk<Machine>;

Temporary room_for(const RecurrenceArgs& args) {
  return {device_of(args.h), args.batch * Steps::room_of(args) * kFloatBytes};
}

}  // namespace

void recurrence(const RecurrenceArgs& args) {
  const Temporary room = room_for(args);
  for (Index direction = 0; direction < args.direction_count; ++direction)
    Steps({}, args, direction, 0, args.batch, forward_products(args, direction), room.at())
        .forward();
}

void recurrence_gradient(const RecurrenceGradientArgs& args) {
  const RecurrenceArgs& layer = args.layer;
  const Temporary room = room_for(layer);
  for (Index direction = 0; direction < layer.direction_count; ++direction) {
    Steps({}, layer, direction, 0, layer.batch, backward_products(layer, direction), room.at())
        .backward(args.projected[direction]);
  }
}

}  // namespace rushlight::opencl
