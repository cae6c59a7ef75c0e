#include "rushlight/error.h"

#include <memory>
#include <utility>

namespace rushlight {
namespace {

thread_local const ErrorContext* innermost = nullptr;

std::string located(const std::string& message) {
  if (innermost == nullptr) return message;
  // An error on the way to the place must not ask for the place again.
  const std::shared_ptr<const ErrorContext> context(
      std::exchange(innermost, nullptr), [](const ErrorContext* held) { innermost = held; });
  const std::string place = context->place();
  return place.empty() ? message : text(message, " (in ", place, ")");
}

}  // namespace

Error::Error(ErrorKind kind, const std::string& message, std::error_code cause)
    : std::runtime_error(located(message)), kind_(kind), cause_(cause) {}

ErrorContext::ErrorContext() : outer_(std::exchange(innermost, this)) {}
ErrorContext::~ErrorContext() { innermost = outer_; }

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name_of(dtype); }

std::string joined(std::initializer_list<Printable> parts) {
  std::ostringstream stream;
  for (const Printable& part : parts) part.print(stream, part.value);
  return stream.str();
}

}  // namespace rushlight
