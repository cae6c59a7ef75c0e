// The derivatives of backend/formulas.h, read as algebra, so that their own derivatives need no
// text.
#pragma once

#include <memory>
#include <vector>

#include "array/compute.h"
#include "ops/elementwise.h"

namespace rushlight {

/// scale * x * y * g, which one kernel call computes.
struct Product {
  Expression term() const { return {Formula::product, scale}; }

  double scale;
  Tensor x, y, g;
};

/// An element-wise expression over tensors: a number times some factors. Nothing is computed until
/// its value is asked for.
class Symbol {
 public:
  Symbol(double number) : scale_(number) {}
  /// A variable.
  explicit Symbol(const Tensor& tensor);
  Symbol(const Elementwise& function, std::vector<Symbol> operands);
  /// A formula's Dx or Dy, or the value of `product`.
  static Symbol of(const Expression& term, const Symbol& x, const Symbol& y, const Symbol& g);

  bool is_zero() const { return scale_ == 0; }
  /// Only for an expression without variables.
  double number() const { return scale_; }

  /// Its derivative by `variable`, times `seed`.
  Symbol slope(const Symbol& variable, const Symbol& seed) const;

  /// Computed by ops, in the dtype and on the device of `like`.
  Tensor value(const Array& like) const;
  /// The same, but for the last multiplications.
  Product as_product(const Array& like) const;

  friend Symbol operator+(const Symbol& a, const Symbol& b);
  friend Symbol operator*(const Symbol& a, const Symbol& b);
  friend Symbol operator/(const Symbol& a, const Symbol& b);

 private:
  struct Factor;
  using SharedFactor = std::shared_ptr<Factor>;

  Symbol(double scale, std::vector<SharedFactor> factors)
      : scale_(scale), factors_(std::move(factors)) {}
  static Symbol slope_of(const SharedFactor& factor, const Symbol& variable, const Symbol& seed);

  double scale_ = 1;
  std::vector<SharedFactor> factors_;
};

}  // namespace rushlight
