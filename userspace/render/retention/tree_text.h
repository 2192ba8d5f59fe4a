#pragma once

#include "events/retention.h"
#include "render/output.h"

namespace heapsnoop::render {

/// Links that are joined by arrows, wrapped at these, with each line but the first indented. Safe for a terminal.
std::string wrapped_links(std::string_view links, size_t indent);

/// The branches that retain at least 1% of what is reachable, or all of them with kAllRows.
void write_tree_text(const events::Retention& retention, size_t top, const Output& out);

}  // namespace heapsnoop::render
