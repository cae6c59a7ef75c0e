#include "rushlight/record.h"

#include "rushlight/error.h"

namespace rushlight {
namespace {

void print(std::ostream& stream, std::monostate /*none*/) { stream << "None"; }
void print(std::ostream& stream, bool value) { stream << (value ? "True" : "False"); }
void print(std::ostream& stream, const Tensor& value) {
  stream << "a tensor of shape " << value.shape();
}
void print(std::ostream& stream, const Foreign& /*value*/) { stream << "an object"; }
void print(std::ostream& stream, const auto& value) { stream << value; }

template <class T>
void print(std::ostream& stream, const std::vector<T>& values) {
  stream << '[';
  for (const T& value : values) print(stream << (&value != values.data() ? ", " : ""), value);
  stream << ']';
}

[[noreturn]] void reject(std::string_view name, const Field* found, const char* expected) {
  if (found == nullptr) fail(ErrorKind::Value, "the option '", name, "' is missing");
  fail(ErrorKind::DType, "the option '", name, "' must be ", expected, ", but got ",
       Record{{std::string(name), *found}});
}

template <class T>
const T& held(const Record& record, std::string_view name, const char* expected) {
  const Field* field = record.find(name);
  if (const auto* value = std::get_if<T>(field)) return *value;
  reject(name, field, expected);
}

}  // namespace

const Field* Record::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  return entry != entries_.end() ? &entry->second : nullptr;
}

void Record::set(std::string_view name, Field value) {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  if (entry != entries_.end()) {
    entry->second = std::move(value);
  } else {
    entries_.emplace_back(name, std::move(value));
  }
}

void Record::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

double Record::number(std::string_view name) const {
  const Field* value = find(name);
  if (const auto* real = std::get_if<double>(value)) return *real;
  if (const auto* integer = std::get_if<Index>(value)) return static_cast<double>(*integer);
  if (const auto* flag = std::get_if<bool>(value)) return *flag ? 1 : 0;
  if (const auto* tensor = std::get_if<Tensor>(value)) return tensor->item().real();
  reject(name, value, "a number");
}

std::vector<double> Record::numbers(std::string_view name) const {
  const Field* value = find(name);
  if (const auto* reals = std::get_if<std::vector<double>>(value)) return *reals;
  if (const auto* integers = std::get_if<std::vector<Index>>(value))
    return {integers->begin(), integers->end()};
  reject(name, value, "a list of numbers");
}

Scalar Record::scalar(std::string_view name) const {
  const auto* whole = std::get_if<Index>(find(name));
  return whole != nullptr ? Scalar(*whole) : Scalar(number(name));
}

Index Record::integer(std::string_view name) const {
  return held<Index>(*this, name, "an integer");
}

const std::string& Record::string(std::string_view name) const {
  return held<std::string>(*this, name, "a string");
}

const std::vector<Index>& Record::integers(std::string_view name) const {
  return held<std::vector<Index>>(*this, name, "a list of integers");
}

const Tensor& Record::tensor(std::string_view name) const {
  return held<Tensor>(*this, name, "a tensor");
}

const std::vector<Tensor>& Record::tensors(std::string_view name) const {
  return held<std::vector<Tensor>>(*this, name, "a list of tensors");
}

Field field_of(Scalar number) {
  return number.is_real() ? Field(number.real()) : Field(number.integer());
}

Field list_of(const Dims& dims) { return std::vector<Index>(dims.begin(), dims.end()); }

std::ostream& operator<<(std::ostream& stream, const Record& record) {
  const char* separator = "";
  for (const auto& [name, value] : record.entries()) {
    stream << std::exchange(separator, ", ") << name << '=';
    std::visit([&](const auto& kept) { print(stream, kept); }, value);
  }
  return stream;
}

}  // namespace rushlight
