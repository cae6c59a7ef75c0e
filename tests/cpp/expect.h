#pragma once

#include <iostream>
#include <source_location>

#include "rushlight/error.h"

inline int failures = 0;

inline void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  ++failures;
  std::cerr << where.file_name() << ':' << where.line() << ": failed\n";
}

/// The message of the Error that `body` throws, or nothing.
template <class Body>
std::string error_of(const Body& body) {
  try {
    body();
  } catch (const rushlight::Error& error) {
    return error.what();
  }
  return {};
}

/// Returns the exit status.
inline int run_tests(std::initializer_list<void (*)()> tests) try {
  for (const auto test : tests) test();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
