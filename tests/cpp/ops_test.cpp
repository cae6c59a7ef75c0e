// Functions whose C++ form differs from Python's. tests/ops checks the values of all ops.
#include <doctest.h>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;
using doctest::Contains;
using Integers = std::vector<rl::Index>;

Integers values_of(const rl::Tensor& x) { return x.to_vector<rl::Index>(); }

TEST_CASE("subscripts read as in NumPy") {
  const rl::Tensor x = reshape(rl::arange(0, 12), {3, 4});
  CHECK(values_of(subscript(x, {1, rl::Slice{1}})) == Integers{5, 6, 7});
  CHECK(values_of(subscript(x, {rl::Slice{.step = -2}, -1})) == Integers{11, 3});
  CHECK(values_of(subscript(x, {0, rl::Slice{-9, 9, 3}})) == Integers{0, 3});
  CHECK(subscript(x, {rl::Ellipsis(), rl::NewDim()}).shape() == rl::Dims{3, 4, 1});
  CHECK(values_of(subscript(x, {rl::tensor<rl::Index>({2}, {2, 0}), 1})) == Integers{9, 1});
  CHECK(values_of(subscript(x, {gt(x, 9)})) == Integers{10, 11});
  CHECK_THROWS_WITH_AS(subscript(x, {0, 0, 0}), Contains("at most 2 indices"), rl::Error);
  CHECK_THROWS_WITH_AS(subscript(x, {rl::Slice{.step = 0}}), Contains("cannot be zero"), rl::Error);
}

TEST_CASE("subscripts write as in NumPy") {
  const rl::Tensor x = rl::zeros({2, 3});
  assign(x, {rl::Slice(), 1}, rl::tensor<float>({2}, {4, 5}));
  assign(x, {eq(x, 0)}, -1);
  CHECK(values_of(x) == Integers{-1, 4, -1, -1, 5, -1});
}

TEST_CASE("composed functions need no Python") {
  const rl::Tensor x = rl::tensor<float>({1, 2}, {3, 4});
  CHECK(values_of(flip(x, {1})) == Integers{4, 3});
  CHECK(allclose(rl::nn::normalize(x), x / 5));
  CHECK(equal(add(x, x, 2), 3 * x));
  CHECK(values_of(sum_to_size(rl::ones({3, 2}), {1, 2})) == Integers{3, 3});
  CHECK_THROWS_WITH_AS(sum_to_size(x, {3}), Contains("sum_to_size"), rl::Error);
}

}  // namespace
