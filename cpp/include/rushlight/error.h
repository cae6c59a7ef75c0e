#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

#include "rushlight/types.h"

namespace rushlight {

/// Chooses the exception class in Python.
enum class ErrorKind : std::uint8_t {
  Shape,
  DType,
  Range,
  Value,
  State,
  Unsupported,
  File,
  Workspace
};

/// Every failure but the lack of memory, which is a std::bad_alloc.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message);
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// While one lives, errors raised on its thread say where they happened.
class ErrorContext {
 public:
  ErrorContext();
  ErrorContext(const ErrorContext&) = delete;
  ErrorContext& operator=(const ErrorContext&) = delete;
  virtual ~ErrorContext();

  /// A place such as "layer features.3", or nothing. Only the innermost context is asked.
  virtual std::string place() const = 0;

 protected:
  const ErrorContext* outer() const { return outer_; }

 private:
  const ErrorContext* outer_;
};

std::ostream& operator<<(std::ostream& stream, DType dtype);

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// Throws an Error. By convention the parts read "op: the rule, and the actual values".
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, all string literals are one type
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, Parts... parts) {
  throw Error(kind, text(parts...));
}

}  // namespace rushlight
