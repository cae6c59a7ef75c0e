// XXH64, as doc/xxhash_spec.md of the xxHash project defines it: a checksum as fast as memory.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace rushlight {

class Xxh64 {
 public:
  Xxh64();

  Xxh64& add(std::string_view bytes);
  /// Of all that was added, as 16 hexadecimal digits.
  std::string digest() const;

 private:
  /// Returns the bytes after the last whole stripe.
  std::string_view add_stripes(std::string_view bytes);

  std::array<std::uint64_t, 4> lanes_;
  std::string pending_;  ///< less than a stripe
  std::uint64_t length_ = 0;
};

}  // namespace rushlight
