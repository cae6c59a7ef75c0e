// The format: a little-endian 64-bit length, a JSON header of that length, then the tensors' bytes.
#pragma once

#include <fstream>
#include <map>

#include "io/checksums.h"
#include "rushlight/files.h"

namespace rushlight {

/// Adds checksums to the metadata.
void write_safetensors(const Destination& destination, const Named<Tensor>& tensors,
                       const Metadata& metadata);

/// Checks the whole header first, and then reads tensors on request.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const Source& source);

  const Metadata& metadata() const { return metadata_; }
  /// In the header's order.
  const std::vector<std::string>& names() const { return names_; }
  /// In a file from another writer, a dtype that takes no arithmetic is widened to one that does.
  Tensor read(const std::string& name);
  /// Compares the tensors that were not read with their checksums, as read() does the others.
  void check_unread();

 private:
  struct Entry {
    std::string dtype;
    Dims shape;
    Index first, last;  ///< bytes, counted from the header's end
    bool was_read = false;
  };

  static Entry entry_from(const Value& description);
  std::string read_header();
  void check_coverage() const;
  /// Into `to` or, if that is null, only to check them.
  void read_elements(const std::string& name, char* to);
  void read_bytes(Index offset, void* to, Index count);

  std::ifstream file_;
  std::span<const std::byte> memory_;
  Index size_ = 0, data_start_ = 0;
  Metadata metadata_;
  Checksums checksums_;
  std::vector<std::string> names_;
  std::map<std::string, Entry> entries_;
};

}  // namespace rushlight
