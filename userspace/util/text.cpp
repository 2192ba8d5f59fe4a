#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>

namespace heapsnoop {
namespace {

namespace utf = boost::locale::utf;

struct Character {
    std::string_view bytes;  // one byte if it is not valid
    utf::code_point code = 0;
    bool valid = false;
};

Character take_character(std::string_view& text) {
    const char* next = text.data();
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
    const bool valid = code != utf::illegal && code != utf::incomplete;
    const Character character{text.substr(0, valid ? next - text.data() : 1), code, valid};
    text.remove_prefix(character.bytes.size());
    return character;
}

bool is_plain(char byte) { return byte >= ' ' && byte <= '~'; }

bool is_unsafe(utf::code_point code) {
    // Controls, direction marks and overrides, zero-width spaces, line separators, annotations and tags. The joiners
    // U+200C and U+200D stay, because some scripts are spelled with them.
    constexpr std::pair<utf::code_point, utf::code_point> kRanges[] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b}, {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f}};
    if (code >= ' ' && code <= '~') return false;
    return std::ranges::any_of(kRanges, [code](auto range) { return code >= range.first && code <= range.second; });
}

std::string escape(utf::code_point code) {
    if (code == '\n') return "\\n";
    if (code == '\r') return "\\r";
    if (code == '\t') return "\\t";
    if (code < 0x80) return fmt::format("\\x{:02x}", code);
    return code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

}  // namespace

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
