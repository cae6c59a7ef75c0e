#include "graph/catalog.h"

#include <map>

#include "ops/elementwise.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// The enumerator, up to `last`, whose name the attribute holds.
template <class Enum>
Enum choice(const Record& attributes, std::string_view name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (attributes.string(name) == name_of(static_cast<Enum>(value)))
      return static_cast<Enum>(value);
  }
  fail(ErrorKind::Value, "'", name, "' cannot be '", attributes.string(name), "'");
}

nn::Pair pair_from(const Record& attributes, std::string_view name) {
  const std::vector<Index>& values = attributes.integers(name);
  if (values.size() != 2) fail(ErrorKind::Value, "'", name, "' must be two integers");
  return {values[0], values[1]};
}

double number_or_zero(const Record& attributes, std::string_view name) {
  return attributes.find(name) != nullptr ? attributes.number(name) : 0;
}

/// A node's attributes and operands.
struct Call : Record {
  /// Undefined if absent.
  Tensor operator[](std::size_t index) const {
    return index < inputs.size() ? inputs[index] : Tensor();
  }
  Dims dims(std::string_view name) const { return Dims(integers(name)); }
  Index dim() const { return integer("dim"); }

  Inputs inputs;
  Device device;
};

struct Entry {
  std::size_t required, most;  ///< operands
  std::function<Tensor(const Call&)> apply;
};

constexpr std::size_t kAny = SIZE_MAX;

Tensor narrowed(const Tensor& x, const Call& c) {
  return narrow(x, c.dim(), c.integer("start"), c.integer("length"), c.integer("step"));
}

/// A copy of operand 0, with operand 1 in the place that "narrow" would give.
Tensor overwritten(const Call& c) {
  Tensor result = clone(c[0]);
  copy_(narrowed(result, c), c[1]);
  return result;
}

Tensor padded(const Call& c) {
  const Dims before = c.dims("before");
  const Dims after = c.dims("after");
  if (before.size() != c[0].rank() || after.size() != c[0].rank())
    fail(ErrorKind::Shape, "pad: shape ", c[0].shape(), " cannot be padded by ", before, " and ",
         after);
  std::vector<Index> widths;
  for (int axis = before.size() - 1; axis >= 0; --axis)
    widths.insert(widths.end(), {before[axis], after[axis]});
  const bool has_mode = c.find("mode") != nullptr;
  return nn::pad(c[0], widths, has_mode ? c.string("mode") : "constant", c.number("value"));
}

/// The operands from `first` on, each at the dimension that it indexes.
std::vector<Tensor> subscript(const Call& c, std::size_t first) {
  const std::vector<Index>& dims = c.integers("dims");
  if (dims.size() != c.inputs.size() - first ||
      std::ranges::adjacent_find(dims, std::greater_equal()) != dims.end() || dims[0] < 0) {
    fail(ErrorKind::Value, "'dims' must rise from 0 or more, with one entry for each index");
  }
  std::vector<Tensor> indices(c[0].rank());
  for (std::size_t i = 0; i < dims.size(); ++i)
    indices[resolve_axis("index", dims[i], c[0].rank())] = c[first + i];
  return indices;
}

/// A convolution takes memory for its padded input, and for each phase of a transposed stride.
Entry convolution(decltype(nn::conv2d)* function, int spatial_axes) {
  return {2, 3, [=](const Call& c) {
            const nn::ConvOptions options = conv_options_from(c);
            Tensor result = function(c[0], c[1], c[2], options);
            Dims reach = c[0].shape().slice(c[0].rank() - spatial_axes - 1, c[0].rank());
            reach.back() += 2 * options.padding.x + (c[1].size(-1) - 1) * options.dilation.x;
            if (spatial_axes == 2)
              reach[1] += 2 * options.padding.y + (c[1].size(2) - 1) * options.dilation.y;
            if (reach.product() > kMostElements)
              fail(ErrorKind::Format, "a padded image of shape ", reach, " exceeds the limit of ",
                   kMostElements, " elements");
            if (function == nn::conv_transpose2d &&
                std::max(options.stride.y, options.stride.x) > kLongestTransposedStride)
              fail(ErrorKind::Format, "a transposed stride exceeds the limit of ",
                   kLongestTransposedStride);
            return result;
          }};
}

Entry pooling(decltype(nn::max_pool2d)* function) {
  return {1, 1, [=](const Call& c) {
            return function(
                c[0], {pair_from(c, "kernel"), pair_from(c, "stride"), pair_from(c, "padding"),
                       pair_from(c, "dilation"), choice(c, "rounding", nn::Rounding::Clipped),
                       c.flag("count_padding")});
          }};
}

Entry reduction(decltype(sum)* function) {
  return {1, 1, [=](const Call& c) { return function(c[0], c.dims("dims"), c.flag("keepdim")); }};
}

Entry location(decltype(argmax)* function) {
  return {1, 1, [=](const Call& c) {
            const Dims dims = c.dims("dims");
            return function(c[0], dims.size() == 1 ? std::optional(dims[0]) : std::nullopt,
                            c.flag("keepdim"));
          }};
}

Tensor batch_normed(const Call& c) {
  const bool training = c.flag("training");
  if (training && (c[3].defined() || c[4].defined()))
    fail(ErrorKind::Value, "batch_norm: a graph cannot update running statistics");
  return nn::batch_norm(c[0], c[3], c[4], c[1], c[2],
                        {.training = training, .eps = c.number("eps"), .slope = c.number("slope")});
}

/// The others take random numbers, are reached through "where", or differ only in their gradient.
std::vector<NamedFormula> storable_formulas() {
  std::vector<NamedFormula> formulas = all_formulas();
  std::erase_if(formulas, [](const NamedFormula& named) {
    return named.formula == Formula::drop || named.formula == Formula::choose ||
           named.formula == Formula::leaky_relu_;
  });
  return formulas;
}

using Catalog = std::map<std::string, Entry, std::less<>>;

Catalog make_catalog() {
  // clang-format off
  Catalog catalog{
      {"full", {0, 0, [](const Call& c) {
         const auto [dtype, shape] = type_from(c);
         return full(shape, c.scalar("value"), dtype, c.device); }}},
      {"arange", {0, 0, [](const Call& c) {
         return arange(c.scalar("start"), c.scalar("end"), c.scalar("step"), c.device); }}},
      {"linspace", {0, 0, [](const Call& c) {
         return linspace(c.number("start"), c.number("end"), c.integer("steps"), c.device); }}},

      {"reshape", {1, 1, [](const Call& c) { return reshape(c[0], c.dims("shape")); }}},
      {"permute", {1, 1, [](const Call& c) { return permute(c[0], c.dims("dims")); }}},
      {"expand", {1, 1, [](const Call& c) { return expand(c[0], c.dims("shape")); }}},
      {"narrow", {1, 1, [](const Call& c) { return narrowed(c[0], c); }}},
      {"select", {1, 1, [](const Call& c) { return select(c[0], c.dim(), c.integer("index")); }}},
      {"convert", {1, 1, [](const Call& c) {
         return to(c[0], choice(c, "dtype", DType::Float64)); }}},
      {"cat", {1, kAny, [](const Call& c) { return cat(c.inputs, c.dim()); }}},
      {"pad", {1, 1, padded}},
      {"overwrite", {2, 2, overwritten}},
      {"where", {3, 3, [](const Call& c) { return where(c[2], c[0], c[1]); }}},

      {"index", {2, kAny, [](const Call& c) {
         return take(c[0], subscript(c, 1), c.flag("in_place_of_dims")); }}},
      {"index_put", {3, kAny, [](const Call& c) {
         return put_(clone(c[0]), subscript(c, 2), c.flag("in_place_of_dims"), c[1]); }}},
      {"index_select", {2, 2, [](const Call& c) { return index_select(c[0], c.dim(), c[1]); }}},
      {"gather", {2, 2, [](const Call& c) { return gather(c[0], c.dim(), c[1]); }}},
      {"scatter", {3, 3, [](const Call& c) {
         const Write write = c.flag("accumulate") ? Write::Add : Write::Overwrite;
         return scatter_(clone(c[0]), c.dim(), c[2], c[1], write); }}},

      {"sum", reduction(sum)},
      {"mean", reduction(mean)},
      {"amax", reduction(amax)},
      {"amin", reduction(amin)},
      {"argmax", location(argmax)},
      {"argmin", location(argmin)},
      {"argtopk", {1, 1, [](const Call& c) {
         return argtopk(c[0], c.integer("k"), c.dim(), c.flag("largest")); }}},

      {"linear", {2, 3, [](const Call& c) { return nn::linear(c[0], c[1], c[2]); }}},
      {"matmul", {2, 2, [](const Call& c) { return matmul(c[0], c[1]); }}},
      {"conv1d", convolution(nn::conv1d, 1)},
      {"conv2d", convolution(nn::conv2d, 2)},
      {"conv_transpose2d", convolution(nn::conv_transpose2d, 2)},
      {"max_pool1d", pooling(nn::max_pool1d)},
      {"max_pool2d", pooling(nn::max_pool2d)},
      {"avg_pool2d", pooling(nn::avg_pool2d)},
      {"adaptive_avg_pool2d", {1, 1, [](const Call& c) {
         return nn::adaptive_avg_pool2d(c[0], pair_from(c, "size")); }}},
      {"interpolate", {1, 1, [](const Call& c) {
         return nn::interpolate(c[0], c.integers("size"), c.numbers("scale_factor")); }}},
      {"batch_norm", {1, 5, batch_normed}},
      {"group_norm", {1, 3, [](const Call& c) {
         const nn::GroupNormOptions options{c.integer("group_size"), c.number("eps"), c.number("slope")};
         return nn::group_norm(c[0], c[1], c[2], options); }}},
      {"softmax", {1, 1, [](const Call& c) { return nn::softmax(c[0], c.dim()); }}},
      {"log_softmax", {1, 1, [](const Call& c) { return nn::log_softmax(c[0], c.dim()); }}},
      {"nll_loss", {2, 3, [](const Call& c) {
         return nn::nll_loss(c[0], c[1], c[2], {.ignore_index = c.integer("ignore_index"),
                                                .reduction = choice(c, "reduction", nn::Reduce::Sum)}); }}},
  };
  // clang-format on
  for (const NamedFormula& named : storable_formulas()) {
    const auto arity = static_cast<std::size_t>(named.arity);
    catalog[std::string(named.name)] = {
        arity, arity, [named](const Call& c) {
          const Elementwise function{named.formula, number_or_zero(c, "p"), number_or_zero(c, "q")};
          return named.arity == 1 ? map(function, {c[0]}) : map(function, {c[0], c[1]});
        }};
  }
  return catalog;
}

const Catalog& catalog() {
  static const auto* const entries = new Catalog(make_catalog());  // threads may outlive statics
  return *entries;
}

}  // namespace

bool is_in_catalog(std::string_view op) { return catalog().contains(op); }

std::vector<std::string> graph_ops() {
  std::vector<std::string> names;
  for (const auto& [name, entry] : catalog()) names.push_back(name);
  return names;
}

Tensor apply_named(const std::string& op, const Record& attributes, Inputs inputs, Device device) {
  const auto found = catalog().find(op);
  if (found == catalog().end())
    fail(ErrorKind::Format, "there is no op '", op, "'; a later Rushlight may have it");
  const auto& [required, most, apply] = found->second;
  if (inputs.size() < required || inputs.size() > most ||
      !std::ranges::all_of(most == kAny ? inputs : inputs.first(required), &Tensor::defined)) {
    fail(ErrorKind::Format, op, ": an operand is missing, or there are too many");
  }
  return apply({attributes, inputs, device});
}

TensorType type_from(const Record& attributes) {
  return {choice(attributes, "dtype", DType::Float64), Dims(attributes.integers("shape"))};
}

nn::ConvOptions conv_options_from(const Record& attributes) {
  const auto* padding = std::get_if<std::string>(attributes.find("padding"));
  const bool same = padding != nullptr && *padding == "same";
  return {.stride = pair_from(attributes, "stride"),
          .padding = same ? 0 : pair_from(attributes, "padding"),
          .dilation = pair_from(attributes, "dilation"),
          .groups = attributes.integer("groups"),
          .same_padding = same,
          .padding_value = number_or_zero(attributes, "padding_value"),
          .output_padding = attributes.find("output_padding") != nullptr
                                ? pair_from(attributes, "output_padding")
                                : 0};
}

std::optional<Activation> activation_from(const std::string& op, const Record& attributes) {
  for (const NamedFormula& named : storable_formulas()) {
    if (named.name != op || named.arity != 1) continue;
    return Activation{true, named.formula, static_cast<float>(number_or_zero(attributes, "p")),
                      static_cast<float>(number_or_zero(attributes, "q"))};
  }
  return std::nullopt;
}

}  // namespace rushlight
