#include "hotspot/java_names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

#include "util/text.h"

namespace heapsnoop::hotspot {
namespace {

/// The ten bits of the surrogate that `text` starts with, if its second byte has this high nibble.
int surrogate_bits(std::string_view text, uint8_t nibble) {
    const auto byte = [&](size_t at) { return static_cast<uint8_t>(text[at]); };
    if (text.size() < 3 || byte(0) != 0xed || (byte(1) & 0xf0) != nibble || (byte(2) & 0xc0) != 0x80) return -1;
    return (byte(1) & 0x0f) << 6 | (byte(2) & 0x3f);
}

std::string_view without_suffix(std::string_view name, std::string_view marker, std::string_view digits) {
    const size_t at = name.rfind(marker);
    const bool found = at != std::string_view::npos && at + marker.size() < name.size() &&
                       name.find_first_not_of(digits, at + marker.size()) == std::string_view::npos;
    return found ? name.substr(0, at) : name;
}

std::string_view primitive_name(char code) {
    constexpr std::string_view kCodes = "ZBCSIJFD";
    constexpr std::string_view kNames[] = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
    const size_t index = kCodes.find(code);
    return index != std::string_view::npos ? kNames[index] : "?";
}

}  // namespace

std::string from_modified_utf8(std::string_view text) {
    std::string out;
    out.reserve(text.size());
    while (!text.empty()) {
        const int high = surrogate_bits(text, 0xa0);
        const int low = high >= 0 ? surrogate_bits(text.substr(3), 0xb0) : -1;
        if (low >= 0) {
            const int point = 0x10000 + (high << 10 | low);
            out += static_cast<char>(0xf0 | point >> 18);
            for (const int shift : {12, 6, 0}) out += static_cast<char>(0x80 | (point >> shift & 0x3f));
            text.remove_prefix(6);
        } else if (text.starts_with("\xc0\x80")) {
            out += '\0';
            text.remove_prefix(2);
        } else {
            out += text.front();
            text.remove_prefix(1);
        }
    }
    return valid_utf8(out);
}

std::string from_utf16(std::u16string_view text) {
    std::string units;
    for (const char16_t unit : text) {
        utf8proc_uint8_t bytes[4];
        units.append(bytes, bytes + utf8proc_encode_char(unit, bytes));
    }
    return from_modified_utf8(units);
}

std::string class_name(std::string_view internal_name) {
    constexpr std::string_view kHex = "0123456789abcdef", kDecimal = kHex.substr(0, 10);
    // HotSpot's symbol has "+0x..." and JVMTI's signature ".0x...". JDK 11 gives JVMTI "/hash" or "/0x..." instead.
    std::string_view name = internal_name;
    for (const std::string_view marker : {"+0x", ".0x", "/0x"}) name = without_suffix(name, marker, kHex);
    name = without_suffix(name, "/", kDecimal);
    if (const std::string_view unnumbered = without_suffix(name, "$", kDecimal); unnumbered.ends_with("$$Lambda")) {
        name = unnumbered;
    }
    std::string out = from_modified_utf8(name);
    std::ranges::replace(out, '/', '.');
    return out;
}

std::string type_name(std::string_view signature) {
    const size_t dimensions = std::min(signature.find_first_not_of('['), signature.size());
    std::string_view element = signature.substr(dimensions);
    if (element.ends_with(';')) element.remove_suffix(1);
    std::string name = element.starts_with('L') ? class_name(element.substr(1))
                                                : std::string(primitive_name(element.size() == 1 ? element[0] : '?'));
    for (size_t i = 0; i < dimensions; i++) name += "[]";
    return name;
}

}  // namespace heapsnoop::hotspot
