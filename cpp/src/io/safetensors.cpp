// The format: a little-endian 64-bit length, a JSON header of that length, then the tensors' bytes.
#include "rushlight/safetensors.h"

#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "core/system.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array kDTypeCodes{"BOOL", "U8", "I32", "I64", "F32", "F64"};
constexpr const char* kMetadataKey = "__metadata__";

Index bytes_of(const Tensor& tensor) { return tensor.numel() * size_of(tensor.dtype()); }

std::string header_for(const Named<Tensor>& tensors,
                       const std::map<std::string, std::string>& metadata) {
  nlohmann::json header = nlohmann::json::object();
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  Index offset = 0;
  for (const auto& [name, tensor] : tensors) {
    if (name == kMetadataKey || header.contains(name)) {
      fail(ErrorKind::Value, "save: the name '", name, "' is reserved or used twice");
    }
    header[name] = {{"dtype", kDTypeCodes[static_cast<int>(tensor.dtype())]},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {offset, offset + bytes_of(tensor)}}};
    offset += bytes_of(tensor);
  }
  std::string result = header.dump();
  result.resize((result.size() + 7) / 8 * 8, ' ');
  return result;
}

}  // namespace

void write_safetensors(const std::filesystem::path& path, const Named<Tensor>& tensors,
                       const std::map<std::string, std::string>& metadata) {
  // With the widest elements first, every tensor is aligned, though the format allows no gaps.
  Named<Tensor> sorted = tensors;
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& entry) { return size_of(entry.second.dtype()); });
  const std::string header = header_for(sorted, metadata);

  system::write_atomically(path, [&](std::ostream& file) {
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
    file.write(length.data(), length.size()) << header;
    for (const auto& [name, tensor] : sorted) {
      const Tensor rows = contiguous(tensor.detach());
      file.write(static_cast<const char*>(rows.host_data()), bytes_of(rows));
    }
  });
}

}  // namespace rushlight
