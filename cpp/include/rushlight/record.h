#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "rushlight/tensor.h"

namespace rushlight {

/// An object of another language, which a Record holds without looking inside.
struct Foreign {
  std::shared_ptr<void> object;
};

using Field = std::variant<std::monostate, bool, Index, double, std::string, Tensor,
                           std::vector<Index>, std::vector<double>, std::vector<Tensor>, Foreign>;

/// A few named values, in order: an op's attributes, an optimizer's options, a parameter's state.
class Record {
 public:
  using Entry = std::pair<std::string, Field>;

  Record() = default;
  Record(std::initializer_list<Entry> entries) : entries_(entries) {}

  const std::vector<Entry>& entries() const { return entries_; }
  /// Null if there is no such entry.
  const Field* find(std::string_view name) const;
  void set(std::string_view name, Field value);
  void erase(std::string_view name);

  // These fail if the entry is missing or of another kind.
  double number(std::string_view name) const;
  bool flag(std::string_view name) const { return number(name) != 0; }
  Scalar scalar(std::string_view name) const;
  Index integer(std::string_view name) const;
  const std::string& string(std::string_view name) const;
  std::vector<double> numbers(std::string_view name) const;
  const std::vector<Index>& integers(std::string_view name) const;
  const Tensor& tensor(std::string_view name) const;
  const std::vector<Tensor>& tensors(std::string_view name) const;

 private:
  std::vector<Entry> entries_;
};

Field list_of(const Dims& dims);
Field field_of(Scalar number);

/// As "stride=[1, 1], groups=1".
std::ostream& operator<<(std::ostream& stream, const Record& record);

}  // namespace rushlight
