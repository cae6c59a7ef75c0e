// Batch and group norm on [slabs, rows, channels], each way in two passes: one sums per channel,
// and one applies per-channel coefficients. A slab's rows are cut into parts by shape alone, and
// the parts' sums are combined in order, in double precision.
#include "backend/cpu/kernels/row_norm.h"
#include "backend/cpu/kernels/strips.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// Two sums per channel.
struct Sums {
  double* first;
  double* second;
};

class Slab {
 public:
  Slab(const NormArgs& args, Index index, Scratch& scratch)
      : args_(args),
        scratch_(scratch),
        strips_(args.channels),
        index_(index),
        groups_(ceil_div(args.channels, args.group_size)),
        parts_(clamp(args.rows * args.channels / kPartElements, 1, most_parts())),
        x_(at(args.x)) {}

  void forward() {
    if (args_.measure) measure();
    const Affine affine = this->affine();
    float* y = at(args_.y);
    with_slope([&](auto slope) {
      for_each_part([&](Index /*part*/, Index start, Index rows) {
        const float* x = x_ + start;
        float* out = y + start;
        strips_.for_each(rows, [=](Strip strip, auto lanes) {
          const auto normalise = affine.at(strip, lanes);
          for (Index i = strip.first; i < strip.last; i += strip.stride) {
            const Vec z = normalise(lanes.load(x + i) - normalise.mean);
            lanes.store(out + i, slope(z, z));
          }
        });
      });
    });
  }

  /// Adds to `dscale` and `dshift`.
  void backward(const NormGradientArgs& gradients, float* dscale, float* dshift) {
    const Affine affine = this->affine();
    const float* dy = at(args_.y);
    with_slope([&](auto slope) {
      const Sums sums = sum_parts([&](Index start, Index rows, float* first, float* second) {
        const float* x = x_ + start;
        const float* upstream = dy + start;
        strips_.for_each(rows, [=](Strip strip, auto lanes) {
          const auto normalise = affine.at(strip, lanes);
          Vec sum = 0;
          Vec moment = 0;
          for (Index i = strip.first; i < strip.last; i += strip.stride) {
            const Vec centred = lanes.load(x + i) - normalise.mean;
            const Vec g = slope(normalise(centred), lanes.load(upstream + i));
            sum += g;
            moment = multiply_add(g, centred, moment);
          }
          put(lanes, first + strip.column, sum, Write::Add);
          put(lanes, second + strip.column, moment, Write::Add);
        });
      });
      const Correction correction = finish_sums(sums, dscale, dshift);
      if (gradients.dx.handle == nullptr) return;

      const Write write = gradients.write;
      for_each_part([&](Index /*part*/, Index start, Index rows) {
        const float* x = x_ + start;
        const float* upstream = dy + start;
        float* dx = at(gradients.dx) + start;
        strips_.for_each(rows, [=](Strip strip, auto lanes) {
          const auto normalise = affine.at(strip, lanes);
          const Vec per_centred = lanes.load(correction.per_centred + strip.column);
          const Vec constant = lanes.load(correction.constant + strip.column);
          for (Index i = strip.first; i < strip.last; i += strip.stride) {
            const Vec centred = lanes.load(x + i) - normalise.mean;
            const Vec g = slope(normalise(centred), lanes.load(upstream + i));
            put(lanes, dx + i,
                multiply_add(g, normalise.gain, multiply_add(centred, per_centred, constant)),
                write);
          }
        });
      });
    });
  }

 private:
  static constexpr Index kPartElements = 8192;

  /// z = (x - mean) * gain + shift, as wide rows. Centring first keeps large means exact.
  struct Affine {
    struct Lanes {
      Vec operator()(Vec centred) const { return multiply_add(centred, gain, shift); }
      Vec mean, gain, shift;
    };
    Lanes at(Strip strip, auto lanes) const {
      return {lanes.load(mean + strip.column), lanes.load(gain + strip.column),
              lanes.load(shift + strip.column)};
    }
    float *mean, *gain, *shift;
  };

  /// What the statistics' own dependence on x adds to its gradient, as wide rows.
  struct Correction {
    float *per_centred, *constant;
  };

  Index most_parts() const {
    return min(min(ceil_div(args_.rows, 32), 256), workspace_floats() / (2 * strips_.width()));
  }

  float* at(Buffer buffer) const { return data(buffer) + index_ * args_.rows * args_.channels; }
  float* wide_row() { return scratch_.take<float>(strips_.width()); }
  float& mean_of(Index group) const { return data(args_.mean)[index_ * groups_ + group]; }
  float& variance_of(Index group) const { return data(args_.variance)[index_ * groups_ + group]; }
  double scale_of(Index channel) const {
    return args_.scale.handle != nullptr ? data(args_.scale)[channel] : 1;
  }
  double inverse_deviation_of(Index group) const {
    return inverse_deviation(variance_of(group), args_.epsilon);
  }

  /// Calls body(slope), where slope(z, v) scales v by the activation's slope at z.
  template <class Body>
  void with_slope(const Body& body) const {
    if (args_.slope == 1) return body([](Vec /*z*/, Vec v) { return v; });
    body([negative = args_.slope](Vec z, Vec v) { return pick(z > 0, v, v * negative); });
  }

  /// Calls body(part, first element, rows).
  template <class Body>
  void for_each_part(const Body& body) const {
    parallel_for(parts_, cycles_for(args_.rows * args_.channels, 4),
                 [&](Index part) __attribute__((flatten)) {
                   const Range rows = part_of(args_.rows, part, parts_);
                   body(part, rows.first * args_.channels, rows.size());
                 });
  }

  /// Adds up a wide row's columns by channel.
  void fold(const float* wide, double* totals) const {
    for (Index start = 0; start < strips_.width(); start += args_.channels) {
      for (Index c = 0; c < args_.channels; ++c) totals[c] += wide[start + c];
    }
  }

  Sums zero_sums() {
    auto* both = scratch_.take<double>(2 * args_.channels);
    for (Index i = 0; i < 2 * args_.channels; ++i) both[i] = 0;
    return {both, both + args_.channels};
  }

  /// Runs body(first element, rows, first, second), which adds to two wide rows, on every part.
  template <class Body>
  Sums sum_parts(const Body& body) {
    const Index stride = round_up(strips_.width(), kLanes);
    auto* results = scratch_.take<float>(parts_ * 2 * stride);
    for_each_part([&](Index part, Index start, Index rows) {
      sum_in_runs({0, rows}, kShortRun * strips_.rows_per_block(), results + part * 2 * stride,
                  2 * stride, [&](Range run, float* sums) {
                    body(start + run.first * args_.channels, run.size(), sums, sums + stride);
                  });
    });
    const Sums sums = zero_sums();
    for (Index part = 0; part < parts_; ++part) {
      fold(results + part * 2 * stride, sums.first);
      fold(results + (part * 2 + 1) * stride, sums.second);
    }
    return sums;
  }

  /// Each channel's mean and variance, from its deviations from a guess at the mean. If the guess
  /// is within a few standard deviations, one pass is as accurate as two.
  Sums moments_about(float* guess) {
    strips_.spread(guess);
    const Sums sums = sum_parts([&](Index start, Index rows, float* first, float* second) {
      const float* x = x_ + start;
      strips_.for_each(rows, [=](Strip strip, auto lanes) {
        const Vec origin = lanes.load(guess + strip.column);
        Vec sum = 0;
        Vec squares = 0;
        for (Index i = strip.first; i < strip.last; i += strip.stride) {
          const Vec deviation = lanes.load(x + i) - origin;
          sum += deviation;
          squares = multiply_add(deviation, deviation, squares);
        }
        put(lanes, first + strip.column, sum, Write::Add);
        put(lanes, second + strip.column, squares, Write::Add);
      });
    });

    const auto rows = static_cast<double>(args_.rows);
    for (Index c = 0; c < args_.channels; ++c) {
      const double excess = sums.first[c] / rows;
      sums.first[c] = guess[c] + excess;
      sums.second[c] = sums.second[c] / rows - excess * excess;
    }
    return sums;
  }

  void measure() {
    float* guess = wide_row();
    guess_means(guess);
    Sums sums = moments_about(guess);
    bool misled = false;  // by an outlier among the samples
    for (Index c = 0; c < args_.channels; ++c) {
      const auto mean = static_cast<float>(sums.first[c]);
      misled |= (mean - guess[c]) * (mean - guess[c]) > 4 * sums.second[c];
      guess[c] = mean;
    }
    if (misled) sums = moments_about(guess);
    for (Index group = 0; group < groups_; ++group) {
      const Range members = channels_of(args_, group);
      double mean = 0;
      for (Index c = members.first; c < members.last; ++c) mean += sums.first[c];
      mean /= static_cast<double>(members.size());
      double variance = 0;
      for (Index c = members.first; c < members.last; ++c) {
        variance += sums.second[c] + (sums.first[c] - mean) * (sums.first[c] - mean);
      }
      mean_of(group) = static_cast<float>(mean);
      variance_of(group) =
          static_cast<float>(variance < 0 ? 0 : variance / static_cast<double>(members.size()));
    }
  }

  /// The mean of a few rows from all over the slab. The odd step avoids meeting only image corners.
  void guess_means(float* guess) const {
    constexpr Index kSamples = 16;
    const Index channels = args_.channels;
    const Index step = (args_.rows / kSamples) | 1;
    const Index samples = min(kSamples, ceil_div(args_.rows, step));
    for_each_vector(channels, [&](Index c, auto lanes) {
      const Vec origin = lanes.load(x_ + c);
      Vec sum = 0;
      for (Index i = 1; i < samples; ++i) sum += lanes.load(x_ + i * step * channels + c) - origin;
      lanes.store(guess + c, origin + sum / static_cast<float>(samples));
    });
  }

  Affine affine() {
    const Affine affine{wide_row(), wide_row(), wide_row()};
    const float* shift = data(args_.shift);
    for (Index group = 0; group < groups_; ++group) {
      const double inverse = inverse_deviation_of(group);
      const Range members = channels_of(args_, group);
      for (Index c = members.first; c < members.last; ++c) {
        affine.mean[c] = mean_of(group);
        affine.gain[c] = static_cast<float>(scale_of(c) * inverse);
        affine.shift[c] = shift != nullptr ? shift[c] : 0;
      }
    }
    strips_.spread(affine.mean);
    strips_.spread(affine.gain);
    strips_.spread(affine.shift);
    return affine;
  }

  /// From the sums of g and of g * (x - mean), adds to the gradients of scale and shift.
  Correction finish_sums(const Sums& sums, float* dscale, float* dshift) {
    const Correction correction{wide_row(), wide_row()};
    for (Index group = 0; group < groups_; ++group) {
      const double inverse = inverse_deviation_of(group);
      const Range members = channels_of(args_, group);
      double sum = 0;
      double moment = 0;
      for (Index c = members.first; c < members.last; ++c) {
        dshift[c] += static_cast<float>(sums.first[c]);
        dscale[c] += static_cast<float>(sums.second[c] * inverse);
        sum += scale_of(c) * sums.first[c];
        moment += scale_of(c) * sums.second[c];
      }
      const double factor = -inverse / static_cast<double>(args_.rows * members.size());
      for (Index c = members.first; c < members.last; ++c) {
        correction.per_centred[c] =
            args_.measure ? static_cast<float>(factor * moment * inverse * inverse) : 0;
        correction.constant[c] = args_.measure ? static_cast<float>(factor * sum) : 0;
      }
    }
    strips_.spread(correction.per_centred);
    strips_.spread(correction.constant);
    return correction;
  }

  const NormArgs& args_;
  Scratch& scratch_;
  Strips strips_;
  Index index_, groups_, parts_;
  const float* x_;
};

/// Calls body(share, its slabs). Many shares go to the threads whole, so both passes find a slab in
/// cache. Few are split further by the body.
template <class Body>
void for_each_share(const NormArgs& args, Index shares, const Body& body) {
  const auto run = [&](Index share) { body(share, part_of(args.slabs, share, shares)); };
  const bool is_split = args.planar ? shares * args.group_size < args.channels : !is_row_norm(args);
  if (shares >= 8 || !is_split) {
    const Index elements =
        is_row_norm(args) ? args.channels + 100 : (args.rows + 50) * args.channels;
    return parallel_for(shares, cycles_for(args.slabs * elements, 10), run);
  }
  for (Index share = 0; share < shares; ++share) run(share);
}

/// Adds to `dscale` and `dshift`.
void slabs_gradient(const NormGradientArgs& args, Range slabs, float* dscale, float* dshift) {
  if (is_row_norm(args.norm)) return row_norm_gradient(args, slabs, dscale, dshift);
  for (Index index = slabs.first; index < slabs.last; ++index) {
    if (args.norm.planar) {
      plane_norm_gradient(args, index, dscale, dshift);
    } else {
      Scratch scratch;
      Slab(args.norm, index, scratch).backward(args, dscale, dshift);
    }
  }
}

}  // namespace

void norm(const NormArgs& args) {
  if (args.planar) return plane_norm(args);
  if (is_row_norm(args)) return row_norm(args);
  for_each_share(args, min(args.slabs, 64), [&](Index /*share*/, Range slabs) {
    for (Index index = slabs.first; index < slabs.last; ++index) {
      Scratch scratch;
      Slab(args, index, scratch).forward();
    }
  });
}

void norm_gradient(const NormGradientArgs& args) {
  // Each share of the slabs sums the gradients of scale and shift on its own, side by side.
  const Index channels = args.norm.channels, size = 2 * channels;
  const Index shares = clamp(workspace_floats() / size, 1, min(args.norm.slabs, 64));
  Scratch scratch;
  auto* of_shares = scratch.take<float>(shares * size);
  auto* totals = scratch.take<float>(size);
  for_each_share(args.norm, shares, [&](Index share, Range slabs) {
    sum_in_runs(slabs, kShortRun, of_shares + share * size, size,
                [&](Range run, float* sums) { slabs_gradient(args, run, sums, sums + channels); });
  });
  reduce({Reduction::Sum, DType::Float32, 1, shares, size, 1, {of_shares, 0}, {totals, 0}});
  copy_run(data(args.dscale), totals, channels);
  copy_run(data(args.dshift), totals + channels, channels);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
