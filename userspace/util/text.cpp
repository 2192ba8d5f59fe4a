#include "util/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace heapsnoop {
namespace {

bool is_plain(char byte) { return byte >= ' ' && byte <= '~'; }

bool is_unsafe(int32_t code) {
    // Controls, direction marks and overrides, zero-width spaces, line separators, annotations and tags. The joiners
    // U+200C and U+200D stay, because some scripts are spelled with them.
    constexpr std::pair<int32_t, int32_t> kRanges[] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b}, {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f}};
    if (code >= ' ' && code <= '~') return false;
    return std::ranges::any_of(kRanges, [code](auto range) { return code >= range.first && code <= range.second; });
}

std::string escape(int32_t code) {
    if (code == '\n') return "\\n";
    if (code == '\r') return "\\r";
    if (code == '\t') return "\\t";
    if (code < 0x80) return fmt::format("\\x{:02x}", code);
    return code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

}  // namespace

Character take_character(std::string_view& text) {
    int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    const Character character{text.substr(0, length > 0 ? length : 1), code, length > 0};
    text.remove_prefix(character.bytes.size());
    return character;
}

std::string_view first_bytes(std::string_view text, size_t max_bytes) {
    if (text.size() <= max_bytes) return text;
    for (std::string_view rest = text;;) {
        const std::string_view before = text.substr(0, text.size() - rest.size());
        if (before.size() + take_character(rest).bytes.size() > max_bytes) return before;
    }
}

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, is_plain)) return std::string(text);
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const Character character = take_character(text);
        if (!character.valid) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(character.bytes[0]));
        } else if (is_unsafe(character.code)) {
            result += escape(character.code);
        } else {
            result += character.bytes;
        }
    }
    return result;
}

std::string valid_utf8(std::string_view text) {
    if (std::ranges::all_of(text, is_plain)) return std::string(text);
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const Character character = take_character(text);
        result += character.valid ? character.bytes : "\ufffd";
    }
    return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string result;
    for (const std::string& part : parts) {
        if (&part != &parts.front()) result += separator;
        result += part;
    }
    return result;
}

}  // namespace heapsnoop
