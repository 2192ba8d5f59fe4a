#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heapsnoop {

struct Key {
    enum Name : uint8_t {
        kByte,
        kUp,
        kDown,
        kLeft,
        kRight,
        kPageUp,
        kPageDown,
        kHome,
        kEnd,
        kEnter,
        kEscape,
        kBackspace
    };

    Name name = kByte;
    char byte = 0;
    bool operator==(const Key&) const = default;
};

/// The keys in what a terminal has sent at once. Unknown escape sequences are left out.
std::vector<Key> parse_keys(std::string_view input);

}  // namespace heapsnoop
