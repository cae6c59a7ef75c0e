// The checksums in a file's metadata. Each tensor has its own, so they stay true when another tool
// reorders the tensors, or adds or drops some.
#pragma once

#include <map>

#include "io/xxh64.h"
#include "rushlight/dims.h"

namespace rushlight {

using Metadata = std::map<std::string, std::string>;

/// Of a tensor's shape, and then of the bytes that are added.
Xxh64 start_checksum(const Dims& shape);

class Checksums {
 public:
  /// Removes them from a file's metadata, if it has any, and checks its other entries.
  static Checksums take_from(Metadata& metadata);
  /// The metadata with these checksums and its own. Their length does not depend on their values.
  Metadata added_to(Metadata metadata) const;

  void set(const std::string& name, const std::string& dtype, const Xxh64& checksum);
  /// Not if another tool added the tensor, or converted it to another dtype.
  bool covers(const std::string& name, const std::string& dtype) const;
  void check(const std::string& name, const std::string& dtype, const Xxh64& checksum) const;

 private:
  std::map<std::string, std::string> tensors_;  ///< as "F32:0123456789abcdef"
};

}  // namespace rushlight
