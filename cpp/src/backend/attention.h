// The arguments of the attention kernels.
#pragma once

#include "backend/kernels.h"

namespace rushlight {

/// out = softmax(query key^T * scale + mask) value, for each item of a stack. An operand's first
/// strides are those of the stack, and its last two those of its rows and columns. No size is zero
/// but `features`.
struct AttentionArgs {
  static constexpr int kStackRank = kMaxRank - 2, kHeads = kStackRank - 1;
  static constexpr int kRows = kStackRank, kColumns = kStackRank + 1;
  /// Dropout keeps a weight if these bits of its query's draw times its key's exceed `dropped`. The
  /// draws are odd, so the products along any row or column are independent and uniform.
  static constexpr Index kNoiseBits = 0x7FFF'FFFF;

  Index stack[kStackRank];
  Index items;  ///< in the stack
  Index group;  ///< head h of the query meets head h / group of the key and the value
  Index queries, keys, features, value_features;
  float scale;
  bool causal;
  Strided query;  ///< [queries, features]
  Strided key;    ///< [keys, features]
  Strided value;  ///< [keys, value_features]
  Strided mask;   ///< [queries, keys], optional: Float32 to add, or Bool for where to attend
  Strided out;    ///< [queries, value_features], with columns side by side
  /// Dense [items, 2, queries], optional in the forward pass: each row's greatest score, and then
  /// 1 / sum(exp(score - greatest)). Both are 0 for a row that sees no key.
  Buffer statistics;
  Buffer draws;  ///< Int64 [items, queries + keys], if there is dropout
  Index dropped;
  float kept_scale;

  void list_buffers(auto visit) {
    visit(query.buffer, key.buffer, value.buffer, mask.buffer, out.buffer, statistics, draws);
  }
};

struct AttentionGradientArgs {
  AttentionArgs attention;
  Strided dout;
  Strided dquery, dkey, dvalue;  ///< overwritten, with columns side by side
};

}  // namespace rushlight
