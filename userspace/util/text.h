#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heapsnoop {

/// Makes any bytes safe to show as one line on a terminal. Control characters, those that reorder or hide text, and
/// bytes that are not UTF-8 become visible escapes such as \n, \x1b and \u202e. Other scripts stay as they are.
std::string printable(std::string_view text);

/// Replaces each byte that is not part of well-formed UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

}  // namespace heapsnoop
