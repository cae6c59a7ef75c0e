#include "io/safetensors.h"

#include <array>
#include <bit>
#include <cstring>
#include <sstream>

#include "array/compute.h"
#include "core/system.h"
#include "io/elements.h"
#include "io/json.h"
#include "io/limits.h"
#include "rushlight/error.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kMetadataKey = "__metadata__";
constexpr Index kLengthBytes = sizeof(std::uint64_t);
constexpr Index kChunkBytes = Index{256} << 10;  // stays in the cache until its checksum is taken

Index bytes_of(const Tensor& tensor) {
  return Dims{tensor.numel(), size_of(tensor.dtype())}.product();
}

void check_header_size(std::uint64_t bytes) {
  if (bytes > kMostHeaderBytes)
    fail(ErrorKind::Format, "the header has ", bytes, " bytes, and the limit is ",
         kMostHeaderBytes);
}

/// With the widest elements first, every tensor is aligned, though the format allows no gaps.
std::vector<std::size_t> order_in_file(const Named<Tensor>& tensors) {
  std::vector<std::size_t> order;
  for (const Index width : {8, 4, 2, 1}) {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (size_of(tensors[i].second.dtype()) == width) order.push_back(i);
    }
  }
  return order;
}

std::string header_for(const Named<Tensor>& tensors, const Metadata& metadata) {
  Value::Dict header(tensors.size() + 1);
  Value::Dict strings;
  for (const auto& [key, string] : metadata) strings.push_back({key, string});
  header[0] = {kMetadataKey, std::move(strings)};
  Index offset = 0;
  for (const std::size_t i : order_in_file(tensors)) {
    const auto& [name, tensor] = tensors[i];
    const Index first = std::exchange(offset, offset + bytes_of(tensor));
    header[i + 1] = {name, Value::Dict{{"dtype", code_of(tensor.dtype())},
                                       {"shape", list_value(tensor.shape())},
                                       {"data_offsets", Value::List{first, offset}}}};
  }
  std::string json = to_json(std::move(header));
  json.resize((json.size() + 7) / 8 * 8, ' ');
  check_header_size(json.size());
  return json;
}

Xxh64 write_elements(std::ostream& stream, const Tensor& tensor) {
  const Tensor rows = contiguous(to(tensor.detach(), Device()));
  const std::string_view bytes(static_cast<const char*>(rows.host_data()), bytes_of(rows));
  Xxh64 checksum = start_checksum(rows.shape());
  // A copy, so that the checksum is of what was written, even if another thread is training.
  std::string chunk;
  for (std::size_t first = 0; first < bytes.size(); first += kChunkBytes) {
    chunk = bytes.substr(first, kChunkBytes);
    checksum.add(chunk);
    stream << chunk;
  }
  return checksum;
}

/// The header is written a second time, once the checksums are known.
void write_seekable(std::ostream& stream, const Named<Tensor>& tensors, const Metadata& metadata) {
  Checksums checksums;
  const auto write_header = [&] {
    const std::string header = header_for(tensors, checksums.added_to(metadata));
    const auto length = std::bit_cast<std::array<char, kLengthBytes>>(std::uint64_t{header.size()});
    stream.seekp(0).write(length.data(), length.size()) << header;
  };
  for (const auto& [name, tensor] : tensors) checksums.set(name, code_of(tensor.dtype()), Xxh64());
  write_header();
  for (const std::size_t i : order_in_file(tensors)) {
    const auto& [name, tensor] = tensors[i];
    checksums.set(name, code_of(tensor.dtype()), write_elements(stream, tensor));
  }
  write_header();
}

/// Says what a file that is not safetensors is, if its first bytes are well known.
[[noreturn]] void reject_foreign(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, const char*>, 7> kSignatures{{
      {"PK\3\4",
       "a zip archive, as torch.save and numpy.savez write; save the weights with the safetensors "
       "package instead"},
      {"\x80",
       "a pickle, which could run code; save the weights with the safetensors package instead"},
      {"\x1f\x8b", "compressed with gzip"},
      {"\x89HDF", "HDF5"},
      {"\x93NUMPY", "a NumPy array"},
      {"version ", "a Git LFS pointer; fetch the file itself with `git lfs pull`"},
      {"<", "a web page or XML"},
  }};
  for (const auto& [signature, kind] : kSignatures) {
    if (start.starts_with(signature))
      fail(ErrorKind::Format, "it is not a safetensors file, but seems to be ", kind);
  }
  fail(ErrorKind::Format, "it is not a safetensors file");
}

}  // namespace

void write_whole(const Destination& destination, const std::function<void(std::ostream&)>& write) {
  if (const auto* path = std::get_if<std::filesystem::path>(&destination))
    return system::write_atomically(*path, write);
  std::ostream& stream = *std::get<std::ostream*>(destination);
  write(stream);
  if (!stream) fail(ErrorKind::File, "cannot write to the stream");
}

void write_safetensors(const Destination& destination, const Named<Tensor>& tensors,
                       const Metadata& metadata) {
  write_whole(destination, [&](std::ostream& stream) {
    if (std::holds_alternative<std::filesystem::path>(destination))
      return write_seekable(stream, tensors, metadata);
    // The caller's stream may be a pipe, or may only append.
    std::ostringstream draft;
    draft.exceptions(std::ios::badbit);
    write_seekable(draft, tensors, metadata);
    stream << draft.view();
  });
}

SafetensorsReader::SafetensorsReader(const Source& source) {
  if (const auto* path = std::get_if<std::filesystem::path>(&source)) {
    file_ = system::open_to_read(*path);
    size_ = file_.seekg(0, std::ios::end).tellg();
  } else {
    memory_ = std::get<std::span<const std::byte>>(source);
    size_ = std::ssize(memory_);
  }

  const Value header = parse_json(read_header());
  for (const auto& [key, value] : header.as<Value::Dict>("the header")) {
    const auto& name = key.as<std::string>();
    if (name != kMetadataKey) {
      names_.push_back(name);
      entries_[name] = explained([&] { return entry_from(value); }, "tensor '", name, "'");
    } else if (!value.is<std::monostate>()) {
      for (const auto& [field, string] : value.as<Value::Dict>("the metadata"))
        metadata_[field.as<std::string>()] = string.as<std::string>("the metadata");
    }
  }
  check_coverage();
  checksums_ = Checksums::take_from(metadata_);
}

std::string SafetensorsReader::read_header() {
  if (size_ <= kLengthBytes) fail(ErrorKind::Format, "it has only ", size_, " bytes");
  std::array<char, kLengthBytes + 1> start{};
  read_bytes(0, start.data(), start.size());
  std::uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (start.back() != '{') reject_foreign({start.data(), start.size()});
  check_header_size(length);
  data_start_ = kLengthBytes + static_cast<Index>(length);
  if (data_start_ > size_) {
    fail(ErrorKind::Format, "it is truncated: it has ", size_,
         " bytes, but its header alone takes ", data_start_);
  }
  std::string header(length, ' ');
  read_bytes(kLengthBytes, header.data(), std::ssize(header));
  return header;
}

SafetensorsReader::Entry SafetensorsReader::entry_from(const Value& description) {
  const auto& dtype = description.at<std::string>("dtype");
  const Dims shape(items_of<Index>(description.at("shape"), "the shape"));
  const std::vector<Index> offsets = items_of<Index>(description.at("data_offsets"), "the offsets");
  if (offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0])
    fail(ErrorKind::Format, "its offsets are not a range of bytes");
  const Index bytes = offsets[1] - offsets[0];
  const Index width = element_format(dtype).bytes;
  if (std::ranges::any_of(shape, [](Index size) { return size < 0; }) || bytes % width != 0 ||
      shape.product() != bytes / width) {
    fail(ErrorKind::Format, dtype, " of shape ", shape, " does not take ", bytes, " bytes");
  }
  return {dtype, shape, offsets[0], offsets[1]};
}

/// The tensors must fill the file without overlap, so none can claim more memory than it pays for.
void SafetensorsReader::check_coverage() const {
  std::vector<std::pair<Index, Index>> ranges;
  ranges.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) ranges.emplace_back(entry.first, entry.last);
  std::ranges::sort(ranges);
  Index end = 0;
  for (const auto& [first, last] : ranges) {
    if (first != std::exchange(end, last))
      fail(ErrorKind::Format, "its tensors overlap or leave a gap, at byte ", first,
           " of the data");
  }
  if (const Index present = size_ - data_start_; end != present) {
    fail(ErrorKind::Format, end > present ? "it is truncated" : "it is too long",
         ": its tensors take ", end, " bytes, but ", present, " follow the header");
  }
}

Tensor SafetensorsReader::read(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail(ErrorKind::Format, "it has no tensor '", name, "'");
  const Entry& entry = found->second;
  const ElementFormat format = element_format(entry.dtype);
  Tensor tensor(Array::empty(entry.shape, format.dtype));
  read_elements(name, static_cast<char*>(tensor.host_data()));
  if (format.widen != nullptr)
    explained([&] { format.widen(tensor.host_data(), tensor.numel()); }, "tensor '", name, "'");
  // What Rushlight saved comes back as it was. Others' weights come ready for arithmetic.
  if (traits_of(format.dtype).takes_arithmetic || checksums_.covers(name, entry.dtype))
    return tensor;
  return Tensor(
      converted(tensor.array(), is_floating(format.dtype) ? DType::Float32 : DType::Int64));
}

void SafetensorsReader::check_unread() {
  for (const auto& [name, entry] : entries_) {
    if (!entry.was_read && checksums_.covers(name, entry.dtype)) read_elements(name, nullptr);
  }
}

void SafetensorsReader::read_elements(const std::string& name, char* to) {
  Entry& entry = entries_.at(name);
  const Index bytes = entry.last - entry.first;
  std::vector<char> spare(to == nullptr ? std::min(bytes, kChunkBytes) : 0);
  Xxh64 checksum = start_checksum(entry.shape);
  for (Index done = 0; done < bytes; done += kChunkBytes) {
    const Index count = std::min(bytes - done, kChunkBytes);
    char* chunk = to != nullptr ? to + done : spare.data();
    read_bytes(data_start_ + entry.first + done, chunk, count);
    checksum.add({chunk, chunk + count});
  }
  checksums_.check(name, entry.dtype, checksum);
  entry.was_read = true;
}

void SafetensorsReader::read_bytes(Index offset, void* to, Index count) {
  if (!file_.is_open()) {
    std::memcpy(to, memory_.data() + offset, count);
  } else if (!file_.seekg(offset).read(static_cast<char*>(to), count)) {
    fail(ErrorKind::Format, "it could not be read to its end");
  }
}

}  // namespace rushlight
