#include "rushlight/error.h"

#include <utility>

namespace rushlight {
namespace {

thread_local const ErrorContext* innermost = nullptr;

std::string located(const std::string& message) {
  if (innermost == nullptr) return message;
  const std::string place = innermost->place();
  return place.empty() ? message : text(message, " (in ", place, ")");
}

}  // namespace

Error::Error(ErrorKind kind, const std::string& message)
    : std::runtime_error(located(message)), kind_(kind) {}

ErrorContext::ErrorContext() : outer_(std::exchange(innermost, this)) {}
ErrorContext::~ErrorContext() { innermost = outer_; }

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name_of(dtype); }

}  // namespace rushlight
