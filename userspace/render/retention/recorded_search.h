#pragma once

#include "render/output.h"

namespace heapsnoop::render {

/// When the stream's search was made, and its first `top` holders. Nothing if it has none. Safe for a terminal.
void write_search_text(const analysis::History& history, size_t top, const Output& out);

}  // namespace heapsnoop::render
