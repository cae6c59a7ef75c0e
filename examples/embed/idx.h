#pragma once

#include <rushlight/rushlight.h>

#include <fstream>
#include <iterator>

/// Reads an IDX file of bytes that has `rank` dimensions. `path` may be a pipe, as in <(zcat FILE).
inline rushlight::Tensor read_idx(const std::string& path, int rank) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
  const int header = 4 + 4 * rank;
  if (std::ssize(bytes) < header || bytes[0] != 0 || bytes[1] != 0 || bytes[2] != 8 ||
      bytes[3] != rank) {
    throw std::runtime_error(
        rushlight::text(path, " is not a ", rank,
                        "-dimensional IDX file of bytes; if it is gzipped, unzip it first"));
  }
  rushlight::Dims shape = rushlight::Dims::filled(rank, 0);
  for (int i = 4; i < header; ++i) shape[i / 4 - 1] = shape[i / 4 - 1] * 256 + bytes[i];
  bytes.erase(bytes.begin(), bytes.begin() + header);
  return rushlight::explained([&] { return rushlight::tensor(shape, bytes); }, path);
}
