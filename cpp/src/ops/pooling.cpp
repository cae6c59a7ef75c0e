// Pooling, and upsampling as the transpose of a pooled sum.
#include <array>
#include <cmath>

#include "array/compute.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/images.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

using nn::Pair;
using nn::PoolOptions;
using nn::Rounding;

/// What the ops of this file share. Each says how its windows lie along the two axes.
class Windowed : public Op {
 public:
  Windowed(std::string_view op_name, int spatial_axes, Pooling pooling, bool enlarges = false)
      : name_(op_name), spatial_axes_(spatial_axes), pooling_(pooling), enlarges_(enlarges) {}

  std::string_view name() const override { return name_; }

  Array forward(ForwardCall& call) const override {
    check_float(name_, "the input", call.input(0));
    const ImageShape images(name_, call.input(0).shape(), spatial_axes_);
    check(images);
    PoolArgs args = describe(images);
    const Array input = laid_out(call.input(0), images.order());
    const auto size = enlarges_ ? &Sweep::in : &Sweep::out;
    Array result = floats_beside(
        input, images.resized(images.channels(), args.y.sweep.*size, args.x.sweep.*size),
        images.order());
    if (pooling_ == Pooling::Max && call.recording()) {
      const Array winners = floats_beside(input, result.shape(), images.order());
      args.winners = buffer_of(winners);
      call.keep({winners});
    }
    run(args, input, result, enlarges_);
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    return image_strides(shape, suggests_channels_last(inputs[0].array()));
  }

  void backward(BackwardCall& call) const override {
    const ImageShape images(name_, call.input_shape(0), spatial_axes_);
    PoolArgs args = describe(images);
    if (pooling_ == Pooling::Max) args.winners = buffer_of(call.kept(0));
    const Array& gradient = call.gradient(images.order());
    call.write(0, images.order(), [&](const Array& to, Write write) {
      args.write = write;
      run(args, gradient, to, !enlarges_);
    });
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    if (pooling_ != Pooling::Max) return call.give_transpose();
    call.give_transpose([this](const Tensor& x, const TensorBackwardCall& later) {
      return values_at(Tensor(later.kept(0)), x);
    });
  }

 protected:
  virtual void check(const ImageShape& images) const = 0;
  virtual PoolAxis windows(Index input_size, Index Pair::* axis) const = 0;

 private:
  PoolArgs describe(const ImageShape& images) const {
    return {pooling_,
            images.batch(),
            images.channels(),
            windows(images.height(), &Pair::y),
            windows(images.width(), &Pair::x),
            {},
            {},
            {},
            Write::Overwrite};
  }

  /// The value of x at each window's winning tap. Taps are numbered row by row.
  Tensor values_at(const Tensor& winners, const Tensor& x) const {
    const PoolArgs args = describe({name_, x.shape(), spatial_axes_});
    const Sweep& down = args.y.sweep;
    const Sweep& across = args.x.sweep;
    const auto starts = [&](const Sweep& sweep) {
      return arange(0, sweep.out, 1, x.device()) * sweep.stride - sweep.padding;
    };
    const Dims planes{args.batch * args.channels, down.out, across.out};
    const Tensor taps = reshape(to(winners, DType::Int64), planes);
    const Tensor rows =
        unsqueeze(starts(down), 1) + floor_divide(taps, across.kernel) * down.dilation;
    const Tensor columns = starts(across) + remainder(taps, across.kernel) * across.dilation;
    const Tensor pixels = reshape(x, {planes[0], down.in * across.in});
    return reshape(gather(pixels, 1, flatten(rows * across.in + columns, 1)), winners.shape());
  }

  static void run(PoolArgs args, const Array& from, const Array& to, bool transposed) {
    if (args.batch == 0) return;
    args.in = buffer_of(transposed ? to : from);
    args.out = buffer_of(transposed ? from : to);
    (transposed ? kernels_of(from).unpool : kernels_of(from).pool)(args);
  }

  std::string_view name_;
  int spatial_axes_;
  Pooling pooling_;
  bool enlarges_;
};

class SlidingPool final : public Windowed {
 public:
  SlidingPool(std::string_view op_name, int spatial_axes, Pooling pooling,
              const PoolOptions& options)
      : Windowed(op_name, spatial_axes, pooling),
        options_(options),
        stride_(options.stride.value_or(options.kernel)) {}

  Record attributes() const override {
    return {
        {"kernel", list_of(options_.kernel)},         {"stride", list_of(stride_)},
        {"padding", list_of(options_.padding)},       {"dilation", list_of(options_.dilation)},
        {"rounding", nn::name_of(options_.rounding)}, {"count_padding", options_.count_padding}};
  }

 private:
  void check(const ImageShape& images) const override {
    const Pair kernel = options_.kernel;
    check_pair(name(), "kernel_size", kernel, 1);
    check_pair(name(), "the kernel's area", kernel.y * kernel.x, 1);  // a float must count its taps
    check_pair(name(), "stride", stride_, 1);
    check_pair(name(), "padding", options_.padding, 0);
    check_pair(name(), "dilation", options_.dilation, 1);
    if (2 * options_.padding.y > kernel.y || 2 * options_.padding.x > kernel.x) {
      fail(ErrorKind::Shape, name(), ": padding must be at most half the kernel, but got ",
           options_.padding, " and ", kernel);
    }
    for (const PoolAxis& axis :
         {windows(images.height(), &Pair::y), windows(images.width(), &Pair::x)}) {
      // Dilated taps can straddle a tiny input without meeting it.
      if (axis.sweep.out < 1 || (axis.sweep.padding > 0 && axis.sweep.in < axis.sweep.dilation)) {
        fail(ErrorKind::Shape, name(), ": an input of shape ", images.shape(),
             " is too small for kernel ", kernel, " with padding ", options_.padding,
             " and dilation ", options_.dilation);
      }
    }
  }

  PoolAxis windows(Index in, Index Pair::* axis) const override {
    Sweep sweep{in,
                0,
                options_.kernel.*axis,
                stride_.*axis,
                options_.padding.*axis,
                options_.dilation.*axis};
    const Index starting_inside = (in + sweep.padding - 1) / sweep.stride + 1;
    Index travel = in + 2 * sweep.padding - (sweep.kernel - 1) * sweep.dilation - 1;
    if (options_.rounding == Rounding::Ceil) travel += sweep.stride - 1;
    const Index fitting = travel < 0 ? 0 : travel / sweep.stride + 1;
    sweep.out = options_.rounding == Rounding::Clipped ? starting_inside
                                                       : std::min(fitting, starting_inside);
    return {WindowRule::Sliding, sweep, 0};
  }

  PoolOptions options_;
  Pair stride_;
};

/// The mean of a whole image is a reduction, which takes any layout and shares out one window.
class AdaptivePool final : public Windowed {
 public:
  explicit AdaptivePool(Pair size)
      : Windowed("adaptive_avg_pool2d", 2, Pooling::Mean), size_(size) {}
  Record attributes() const override { return {{"size", list_of(size_)}}; }

  Array forward(ForwardCall& call) const override {
    if (!is_global()) return Windowed::forward(call);
    const Array& x = call.input(0);
    check_float(name(), "the input", x);
    const ImageShape images(name(), x.shape(), 2);
    return reduced(x, {x.rank() - 2, x.rank() - 1}, Reduction::Sum, area_of(images));
  }

  void backward(BackwardCall& call) const override {
    if (!is_global()) return Windowed::backward(call);
    const ImageShape images(name(), call.input_shape(0), 2);
    const Array share = reduced(call.gradient(), {}, Reduction::Sum, area_of(images));
    call.write(0, call.input_order(0),
               [&](const Array& to, Write write) { copy(to, share, write); });
  }

 private:
  bool is_global() const { return size_.y == 1 && size_.x == 1; }
  static double area_of(const ImageShape& images) {
    return static_cast<double>(images.height() * images.width());
  }

  void check(const ImageShape& /*images*/) const override {
    check_pair(name(), "output_size", size_, 1);
  }

  PoolAxis windows(Index in, Index Pair::* axis) const override {
    return {WindowRule::Adaptive, {in, size_.*axis, 1, 1, 0, 1}, 0};
  }

  Pair size_;
};

class Upsample final : public Windowed {
 public:
  /// One of the lists is empty. The other has one value for each axis, or one for all.
  Upsample(int spatial_axes, std::vector<Index> sizes, std::vector<double> factors)
      : Windowed("interpolate", spatial_axes, Pooling::Sum, true),
        has_height_(spatial_axes == 2),
        sizes_(std::move(sizes)),
        factors_(std::move(factors)) {}

  Record attributes() const override { return {{"size", sizes_}, {"scale_factor", factors_}}; }

 private:
  void check(const ImageShape& images) const override {
    check_pair(name(), "the output size",
               {size_for(images.height(), &Pair::y), size_for(images.width(), &Pair::x)}, 1);
  }

  template <class T>
  static T along(const std::vector<T>& values, Index Pair::* axis) {
    return axis == &Pair::y ? values.front() : values.back();
  }

  Index size_for(Index in, Index Pair::* axis) const {
    if (axis == &Pair::y && !has_height_) return 1;
    if (!sizes_.empty()) return along(sizes_, axis);
    const double size = static_cast<double>(in) * along(factors_, axis);
    return static_cast<Index>(std::fmin(std::fmax(size, 0), 1e18));
  }

  PoolAxis windows(Index in, Index Pair::* axis) const override {
    const Index size = size_for(in, axis);
    // As in PyTorch, a factor that keeps or doubles the size counts as exactly 1 or 2.
    const bool by_factor = sizes_.empty() && size != in && size != 2 * in;
    const double step =
        by_factor ? 1 / along(factors_, axis) : static_cast<double>(in) / static_cast<double>(size);
    return {WindowRule::Nearest, {size, in, 1, 1, 0, 1}, static_cast<float>(step)};
  }

  bool has_height_;
  std::vector<Index> sizes_;
  std::vector<double> factors_;
};

}  // namespace

const char* nn::name_of(Rounding rounding) {
  return std::array{"floor", "ceil", "clipped"}[static_cast<int>(rounding)];
}

Tensor nn::max_pool1d(const Tensor& input, const PoolOptions& options) {
  PoolOptions along_x = options;
  along_x.kernel.y = along_x.dilation.y = 1;
  along_x.stride = Pair{1, options.stride.value_or(options.kernel).x};
  along_x.padding.y = 0;
  return apply_op<SlidingPool>({input}, "max_pool1d", 1, Pooling::Max, along_x);
}

Tensor nn::max_pool2d(const Tensor& input, const PoolOptions& options) {
  return apply_op<SlidingPool>({input}, "max_pool2d", 2, Pooling::Max, options);
}

Tensor nn::avg_pool2d(const Tensor& input, const PoolOptions& options) {
  return apply_op<SlidingPool>({input}, "avg_pool2d", 2,
                               options.count_padding ? Pooling::PaddedMean : Pooling::Mean,
                               options);
}

Tensor nn::adaptive_avg_pool2d(const Tensor& input, Pair size) {
  return apply_op<AdaptivePool>({input}, size);
}

Tensor nn::interpolate(const Tensor& input, const std::vector<Index>& sizes,
                       const std::vector<double>& factors) {
  const int spatial_axes = input.rank() - 2;
  if (spatial_axes != 1 && spatial_axes != 2) {
    fail(ErrorKind::Shape,
         "interpolate: the input must be (N, C, L) or (N, C, H, W), but has shape ", input.shape());
  }
  const Index given = std::ssize(sizes) + std::ssize(factors);
  if (sizes.empty() == factors.empty() || (given != 1 && given != spatial_axes)) {
    fail(ErrorKind::Value, "interpolate: give either size or scale_factor, with 1 or ",
         spatial_axes, " values, but got ", Record{{"size", sizes}, {"scale_factor", factors}});
  }
  return apply_op<Upsample>({input}, spatial_axes, sizes, factors);
}

CatalogEntries pooling_entries() {
  const auto sliding = [](std::string_view name,
                          decltype(nn::max_pool2d)* function) -> CatalogEntry {
    const auto pooled = [=](const StoredCall& c) {
      return function(c[0],
                      {pair_from(c, "kernel"), pair_from(c, "stride"), pair_from(c, "padding"),
                       pair_from(c, "dilation"), choice_from(c, "rounding", nn::Rounding::Clipped),
                       c.flag("count_padding")});
    };
    return {name,
            "x",
            "kernel stride padding dilation rounding count_padding",
            pooled,
            "`rounding` is `floor`, `ceil`, or `clipped` as in `classic.POOLING`",
            {.is_costly = true}};
  };
  return {sliding("max_pool1d", nn::max_pool1d),
          sliding("max_pool2d", nn::max_pool2d),
          sliding("avg_pool2d", nn::avg_pool2d),
          {"adaptive_avg_pool2d", "x", "size",
           [](const StoredCall& c) { return nn::adaptive_avg_pool2d(c[0], pair_from(c, "size")); }},
          {"interpolate", "x", "size scale_factor",
           [](const StoredCall& c) {
             return nn::interpolate(c[0], c.integers("size"), c.numbers("scale_factor"));
           },
           "One of the two is empty"}};
}

}  // namespace rushlight
