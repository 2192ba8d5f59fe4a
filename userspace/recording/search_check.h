#pragma once

#include "events/retention.h"

namespace heapsnoop::recording {

inline constexpr size_t kMaxSearchDepth = 256;

/// Throws Damage unless the branches form a tree, depth first and no deeper than kMaxSearchDepth, in which none
/// holds more than it retains; each holder is a branch; and each repeat lies within its chain.
void check_search(const events::Retention& search);

}  // namespace heapsnoop::recording
