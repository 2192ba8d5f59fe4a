#pragma once

#include "render/output.h"
#include "util/units.h"

namespace heapsnoop::cli {

/// The value of --top, where 0 keeps all rows.
inline size_t parse_row_limit(std::string_view text) {
    const uint64_t count = parse_count(text);
    return count == 0 ? render::kAllRows : count;
}

}  // namespace heapsnoop::cli
