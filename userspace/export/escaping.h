#pragma once

#include <string>
#include <string_view>

namespace heapsnoop::exporting {

/// Printable, and cut at a whole character.
std::string bounded_text(std::string_view text, size_t max_bytes);

/// A printable text as the value of a label for Prometheus.
std::string quoted_text(std::string_view text);

}  // namespace heapsnoop::exporting
