#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>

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
  File,    ///< the system refused to read or write one
  Format,  ///< a file is damaged or foreign
  Workspace
};

/// Every failure but the lack of memory, which is a std::bad_alloc.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::error_code cause = {});
  ErrorKind kind() const { return kind_; }
  /// The system's own error, for ErrorKind::File.
  std::error_code cause() const { return cause_; }

 private:
  ErrorKind kind_;
  std::error_code cause_;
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

/// Refers to anything that can be printed. With these, hundreds of messages share one function.
struct Printable {
  template <class T>
  explicit Printable(const T& part)
      : value(static_cast<const void*>(&part)), print([](std::ostream& stream, const void* own) {
          stream << *static_cast<const T*>(own);
        }) {}

  const void* value;
  void (*print)(std::ostream&, const void*);
};

std::string joined(std::initializer_list<Printable> parts);

template <class... Parts>
std::string text(const Parts&... parts) {
  return joined({Printable(parts)...});
}

/// Throws an Error. By convention the parts read "op: the rule, and the actual values".
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, all string literals are one type
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, Parts... parts) {
  throw Error(kind, text(parts...));
}

/// Returns body(). An Error from it gets the parts in front of its message.
template <class Body, class... Parts>
auto explained(const Body& body, const Parts&... parts) try {
  return body();
} catch (const Error& error) {
  throw Error(error.kind(), text(parts..., ": ", error.what()), error.cause());
}

}  // namespace rushlight
