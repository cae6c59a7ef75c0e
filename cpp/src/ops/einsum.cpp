// Einstein's notation, as matrix products of two operands at a time.
#include <algorithm>
#include <array>
#include <bitset>
#include <limits>
#include <vector>

#include "rushlight/error.h"
#include "rushlight/linear_algebra.h"
#include "rushlight/ops.h"
#include "rushlight/size_watch.h"

namespace rushlight {
namespace {

// An axis has a label: a letter's place here, or one of those after them for an ellipsis.
constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr Index kFirstUnnamed = std::ssize(kLetters), kLabels = kFirstUnnamed + kMaxRank;
constexpr std::string_view kEllipsis = "...";

using LabelSet = std::bitset<kLabels>;

LabelSet set_of(const Dims& labels) {
  LabelSet set;
  for (const Index label : labels) set.set(label);
  return set;
}

Dims concatenated(Dims first, const Dims& second) {
  for (const Index value : second) first.push_back(value);
  return first;
}

std::string in_words(Index label) {
  return label < kFirstUnnamed ? text("subscript ", kLetters[label]) : "the ellipsis";
}

/// A tensor with a label for each axis.
struct Factor {
  Dims axes_of(const Dims& some) const {
    Dims axes;
    for (const Index label : some)
      axes.push_back(std::ranges::find(labels, label) - labels.begin());
    return axes;
  }
  Dims sizes_of(const Dims& some) const { return tensor.shape().pick(axes_of(some)); }

  /// `order` has all its labels.
  Tensor permuted(const Dims& order) const {
    return order == labels ? tensor : permute(tensor, axes_of(order));
  }
  Tensor arranged(const Dims& order, const Dims& shape) const {
    const Tensor ordered = permuted(order);
    return ordered.shape() == shape ? ordered : reshape(ordered, shape);
  }

  /// Leaves one axis of each label.
  void take_diagonals() {
    for (const Index label : Dims(labels)) {
      if (std::ranges::count(labels, label) < 2) continue;
      const Tensor positions = arange(0, sizes_of({label})[0], 1, tensor.device());
      std::vector<Tensor> indices;
      Dims rest{label};
      for (const Index own : labels) {
        indices.push_back(own == label ? positions : Tensor());
        if (own != label) rest.push_back(own);
      }
      *this = {take(tensor, indices, false), rest};
    }
  }

  void sum_all_but(const LabelSet& needed) {
    Dims kept, summed;
    for (const Index label : labels) (needed[label] ? kept : summed).push_back(label);
    if (!summed.empty()) *this = {sum(tensor, axes_of(summed)), kept};
  }

  Tensor tensor;
  Dims labels;
};

/// The labels in one part of an equation, whose ellipsis stands for that many axes.
Dims labels_in(std::string_view part, int unnamed) {
  Dims labels;
  const std::size_t ellipsis = part.find(kEllipsis);
  for (std::size_t place = 0; place < part.size(); ++place) {
    if (place == ellipsis) {
      for (Index label = kLabels - unnamed; label < kLabels; ++label) labels.push_back(label);
      place += kEllipsis.size() - 1;
    } else if (const std::size_t letter = kLetters.find(part[place]); letter != kLetters.npos) {
      labels.push_back(static_cast<Index>(letter));
    } else {
      fail(ErrorKind::Value, "subscripts are letters and at most one '...', but got '", part, "'");
    }
  }
  return labels;
}

class Contraction {
 public:
  Contraction(std::string equation, Inputs operands) {
    std::erase(equation, ' ');
    const std::string_view whole = equation;
    const std::size_t arrow = whole.find("->");
    read_operands(whole.substr(0, arrow), operands);
    if (arrow == whole.npos) {
      imply_output();
    } else {
      read_output(whole.substr(arrow + 2));
    }
  }

  Tensor result() && {
    for (Factor& factor : factors_) {
      factor.take_diagonals();
      drop_broadcast_axes(factor);
    }
    for (std::size_t i = 0; i < factors_.size(); ++i) factors_[i].sum_all_but(needed_beyond(i, i));
    while (factors_.size() > 1) {
      const auto [first, second] = next_pair();
      factors_[first] = product(factors_[first], factors_[second], needed_beyond(first, second));
      factors_.erase(factors_.begin() + static_cast<Index>(second));
    }
    // Never the operand itself, which is another tensor than a view of it.
    return permute(factors_[0].tensor, factors_[0].axes_of(output_));
  }

 private:
  void read_operands(std::string_view parts, Inputs operands) {
    if (const Index count = std::ranges::count(parts, ',') + 1; count != std::ssize(operands))
      fail(ErrorKind::Value, "there are subscripts for ", count, " operands, but got ",
           operands.size());
    sizes_.fill(1);
    for (const Tensor& operand : operands) {
      const std::string_view part = parts.substr(0, parts.find(','));
      parts.remove_prefix(std::min(part.size() + 1, parts.size()));
      const int unnamed = operand.rank() - labels_in(part, 0).size();
      if (unnamed < 0 || (unnamed > 0 && part.find(kEllipsis) == part.npos)) {
        fail(ErrorKind::Shape, "operand ", factors_.size(), " has shape ", operand.shape(),
             ", which does not fit its subscripts '", part, "'");
      }
      unnamed_ = std::max(unnamed_, unnamed);
      add({operand, labels_in(part, unnamed)});
    }
  }

  void add(const Factor& factor) {
    for (int axis = 0; axis < factor.labels.size(); ++axis) {
      const Index label = factor.labels[axis], size = factor.tensor.size(axis);
      const Index repeated = factor.sizes_of({label})[0];
      if (size != repeated || (size != sizes_[label] && size != 1 && sizes_[label] != 1)) {
        fail(ErrorKind::Shape, in_words(label), " has size ", size, " in operand ", factors_.size(),
             " (shape ", factor.tensor.shape(), "), but size ",
             size != repeated ? repeated : sizes_[label], " before");
      }
      if (size != 1) sizes_[label] = size;
      ++uses_[label];
    }
    factors_.push_back(factor);
  }

  /// The ellipsis, and then the letters that appear once.
  void imply_output() {
    output_ = labels_in(kEllipsis, unnamed_);
    for (Index label = 0; label < kFirstUnnamed; ++label) {
      if (uses_[label] == 1) output_.push_back(label);
    }
  }

  void read_output(std::string_view part) {
    output_ = labels_in(part, unnamed_);
    for (const Index label : output_) {
      if (uses_[label] == 0 || std::ranges::count(output_, label) > 1)
        fail(ErrorKind::Value, in_words(label), " must be in an operand, and once in the output");
    }
  }

  void drop_broadcast_axes(Factor& factor) const {
    Dims kept;
    for (int axis = 0; axis < factor.labels.size(); ++axis) {
      const Index label = factor.labels[axis];
      if (factor.tensor.size(axis) == sizes_[label]) kept.push_back(label);
    }
    if (kept != factor.labels) factor = {reshape(factor.tensor, factor.sizes_of(kept)), kept};
  }

  /// The labels of the output, and of all factors but those two.
  LabelSet needed_beyond(std::size_t first, std::size_t second) const {
    LabelSet needed = set_of(output_);
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (i != first && i != second) needed |= set_of(factors_[i].labels);
    }
    return needed;
  }

  /// A graph takes one path at all sizes, so there every axis counts the same.
  double elements_in(const LabelSet& labels) const {
    const bool varies = SizeWatch::current() != nullptr;
    double count = 1;
    for (Index label = 0; label < kLabels; ++label) {
      if (labels[label]) count *= varies ? 2 : static_cast<double>(sizes_[label]);
    }
    return count;
  }

  /// The two factors whose product is the smallest, and then takes the least work.
  std::pair<std::size_t, std::size_t> next_pair() const {
    std::pair<std::size_t, std::size_t> best{0, 1};
    if (factors_.size() == 2) return best;
    std::pair least{std::numeric_limits<double>::infinity(), 0.0};
    for (std::size_t second = 1; second < factors_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const LabelSet all = set_of(factors_[first].labels) | set_of(factors_[second].labels);
        const LabelSet kept = all & needed_beyond(first, second);
        const std::pair cost{elements_in(kept), elements_in(all)};
        if (kept.count() > kMaxRank || cost >= least) continue;
        least = cost;
        best = {first, second};
      }
    }
    return best;
  }

  /// Those of a factor's labels that are in `wanted`, in the output's order as far as it has them.
  Dims group(const Factor& factor, const LabelSet& wanted) const {
    Dims labels;
    for (const Dims& source : {output_, factor.labels}) {
      for (const Index label : source) {
        if (wanted[label] && !labels.contains(label)) labels.push_back(label);
      }
    }
    return labels;
  }

  Factor product(const Factor& left, const Factor& right, const LabelSet& needed) const {
    const LabelSet in_left = set_of(left.labels), in_right = set_of(right.labels);
    const Dims stack = group(left, in_left & in_right & needed);
    const Dims inner = group(left, in_left & in_right & ~needed);
    const Dims rows = group(left, in_left & ~in_right), columns = group(right, in_right & ~in_left);
    const auto matrices = [&](const Factor& factor, const Dims& down, const Dims& across) {
      Dims shape{factor.sizes_of(down).product(), factor.sizes_of(across).product()};
      if (!stack.empty()) shape = shape.with_inserted(0, factor.sizes_of(stack).product());
      return factor.arranged(concatenated(concatenated(stack, down), across), shape);
    };
    const Tensor a = matrices(left, rows, inner), b = matrices(right, inner, columns);
    const Dims leading = concatenated(stack, rows);
    return {reshape(inner.empty() ? a * b : matmul(a, b),
                    concatenated(left.sizes_of(leading), right.sizes_of(columns))),
            concatenated(leading, columns)};
  }

  std::vector<Factor> factors_;
  Dims output_;
  int unnamed_ = 0;  ///< the axes of the longest ellipsis
  // By label.
  std::array<Index, kLabels> sizes_{}, uses_{};
};

}  // namespace

Tensor einsum(std::string_view equation, Inputs operands) {
  return explained([&] { return Contraction(std::string(equation), operands).result(); },
                   "einsum '", equation, "'");
}

}  // namespace rushlight
