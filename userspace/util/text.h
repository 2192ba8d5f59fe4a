#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heapsnoop {

struct Character {
    std::string_view bytes;  // one byte if it is not valid UTF-8
    int32_t code = 0;
    bool valid = false;
};

/// Removes the first character of `text`, which must not be empty.
Character take_character(std::string_view& text);

/// The longest start of `text` that fits in `max_bytes` and splits no character.
std::string_view first_bytes(std::string_view text, size_t max_bytes);

/// Makes any bytes safe to show as one line on a terminal. Control characters, those that reorder or hide text, and
/// bytes that are not UTF-8 become visible escapes such as \n, \x1b and \u202e. Other scripts stay as they are.
std::string printable(std::string_view text);

/// Replaces each byte that is not part of well-formed UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

}  // namespace heapsnoop
