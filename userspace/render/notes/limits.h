// What a JVM or an option rules out, in words that serve before a recording, in its report and in `doctor`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "events/events.h"

namespace heapsnoop::render {

/// What the collector keeps a recording from showing, with the remedy.
std::optional<std::string> collector_limit(const events::Start& jvm, bool wants_gc);

/// What is unknown or costs more, since part of the layout is not confirmed.
std::optional<std::string> layout_limit(const events::Start& start);

std::optional<std::string> out_of_memory_limit(const events::Start& start);

/// All of these, and what its options will not do, for a recording that has just begun.
std::vector<std::string> foreseen_limits(const events::Start& start, bool wants_gc);

}  // namespace heapsnoop::render
