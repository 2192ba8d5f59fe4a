#include "util/terminal/keys.h"

#include <algorithm>

namespace heapsnoop {
namespace {

/// What follows "ESC [" or "ESC O".
constexpr std::pair<std::string_view, Key::Name> kSequences[] = {
    {"A", Key::kUp},   {"B", Key::kDown}, {"C", Key::kRight},   {"D", Key::kLeft},
    {"H", Key::kHome}, {"F", Key::kEnd},  {"1~", Key::kHome},   {"7~", Key::kHome},
    {"4~", Key::kEnd}, {"8~", Key::kEnd}, {"5~", Key::kPageUp}, {"6~", Key::kPageDown}};

Key key_of_byte(char byte) {
    if (byte == '\r' || byte == '\n') return {Key::kEnter};
    if (byte == '\b' || byte == '\x7f') return {Key::kBackspace};
    return byte == '\x1b' ? Key{Key::kEscape} : Key{Key::kByte, byte};
}

}  // namespace

std::vector<Key> parse_keys(std::string_view input) {
    std::vector<Key> keys;
    while (!input.empty()) {
        if (!input.starts_with("\x1b[") && !input.starts_with("\x1bO")) {
            keys.push_back(key_of_byte(input.front()));
            input.remove_prefix(1);
            continue;
        }
        input.remove_prefix(2);
        const size_t parameters = std::ranges::find_if(input, [](char byte) { return byte >= '@'; }) - input.begin();
        const std::string_view sequence = input.substr(0, parameters + 1);
        for (const auto& [known, name] : kSequences) {
            if (sequence == known) keys.push_back({name});
        }
        input.remove_prefix(sequence.size());
    }
    return keys;
}

}  // namespace heapsnoop
