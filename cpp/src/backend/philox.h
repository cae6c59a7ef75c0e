// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), a generator that maps a counter to four
// words, in what C++ and OpenCL C have in common. A backend defines Word and DoubleWord.
//
// A block of 64 draws comes from 16 counters: draw j is word j / 16 of counter j % 16. That is the
// same on every device, and lets a CPU run the counters side by side.
#pragma once

enum { kCounters = 16, kBlock = 4 * kCounters };  // NOLINT(performance-enum-size)

/// Writes the words `spacing` apart.
static inline void philox(DoubleWord seed, DoubleWord stream, DoubleWord counter, Word* words,
                          DoubleWord spacing) {
  Word a = counter;
  Word b = counter >> 32;
  Word c = stream;
  Word d = stream >> 32;
  Word low_key = seed;
  Word high_key = seed >> 32;
#ifdef __cplusplus
#pragma GCC unroll 10
#endif
  for (int turn = 0; turn < 10; ++turn) {
    const DoubleWord first = a * 0xD2511F53UL;
    const DoubleWord second = c * 0xCD9E8D57UL;
    a = (second >> 32) ^ b ^ low_key;
    b = second;
    c = (first >> 32) ^ d ^ high_key;
    d = first;
    low_key += 0x9E3779B9;
    high_key += 0xBB67AE85;
  }
  words[0] = a;
  words[spacing] = b;
  words[2 * spacing] = c;
  words[3 * spacing] = d;
}
