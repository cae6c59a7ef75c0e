#include "io/xxh64.h"

#include <bit>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace rushlight {
namespace {

using Word = std::uint64_t;

constexpr std::size_t kStripeBytes = 4 * sizeof(Word);
constexpr Word kPrime1 = 0x9E3779B185EBCA87, kPrime2 = 0xC2B2AE3D27D4EB4F,
               kPrime3 = 0x165667B19E3779F9, kPrime4 = 0x85EBCA77C2B2AE63,
               kPrime5 = 0x27D4EB2F165667C5;

/// Removes a little-endian number from the front.
template <class T>
Word take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, &bytes.front(), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return value;
}

Word mixed(Word lane, Word input) { return std::rotl(lane + input * kPrime2, 31) * kPrime1; }

}  // namespace

Xxh64::Xxh64() : lanes_{kPrime1 + kPrime2, kPrime2, 0, 0 - kPrime1} {}

Xxh64& Xxh64::add(std::string_view bytes) {
  length_ += bytes.size();
  const std::string_view filling = bytes.substr(0, kStripeBytes - pending_.size());
  pending_ += filling;
  if (add_stripes(pending_).empty()) pending_ = add_stripes(bytes.substr(filling.size()));
  return *this;
}

std::string_view Xxh64::add_stripes(std::string_view bytes) {
  auto [a, b, c, d] = lanes_;  // in registers
  while (bytes.size() >= kStripeBytes) {
    a = mixed(a, take<Word>(bytes));
    b = mixed(b, take<Word>(bytes));
    c = mixed(c, take<Word>(bytes));
    d = mixed(d, take<Word>(bytes));
  }
  lanes_ = {a, b, c, d};
  return bytes;
}

std::string Xxh64::digest() const {
  Word hash = kPrime5;
  if (length_ >= kStripeBytes) {
    hash = std::rotl(lanes_[0], 1) + std::rotl(lanes_[1], 7) + std::rotl(lanes_[2], 12) +
           std::rotl(lanes_[3], 18);
    for (const Word lane : lanes_) hash = (hash ^ mixed(0, lane)) * kPrime1 + kPrime4;
  }
  hash += length_;

  std::string_view rest = pending_;
  while (rest.size() >= sizeof(Word))
    hash = std::rotl(hash ^ mixed(0, take<Word>(rest)), 27) * kPrime1 + kPrime4;
  if (rest.size() >= sizeof(std::uint32_t))
    hash = std::rotl(hash ^ take<std::uint32_t>(rest) * kPrime1, 23) * kPrime2 + kPrime3;
  while (!rest.empty()) hash = std::rotl(hash ^ take<std::uint8_t>(rest) * kPrime5, 11) * kPrime1;

  hash = (hash ^ hash >> 33) * kPrime2;
  hash = (hash ^ hash >> 29) * kPrime3;
  std::ostringstream digits;
  digits << std::hex << std::setfill('0') << std::setw(16) << (hash ^ hash >> 32);
  return digits.str();
}

}  // namespace rushlight
