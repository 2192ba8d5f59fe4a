#include "util/terminal/columns.h"

#include <utf8proc.h>

#include <algorithm>

#include "util/text.h"

namespace heapsnoop {
namespace {

/// Removes the first character, and gives its width.
size_t take_columns(std::string_view& text) {
    const Character character = take_character(text);
    return character.valid ? utf8proc_charwidth(character.code) : 1;
}

}  // namespace

size_t columns_of(std::string_view text) {
    size_t columns = 0;
    while (!text.empty()) columns += take_columns(text);
    return columns;
}

std::string_view first_columns(std::string_view text, size_t columns) {
    size_t used = 0;
    for (std::string_view rest = text; !rest.empty();) {
        const size_t taken_bytes = text.size() - rest.size();
        used += take_columns(rest);
        if (used > columns) return text.substr(0, taken_bytes);
    }
    return text;
}

std::string_view last_columns(std::string_view text, size_t columns) {
    for (size_t used = columns_of(text); used > columns;) used -= take_columns(text);
    return text;
}

std::string shortened(std::string_view text, size_t columns) {
    if (columns_of(text) <= columns) return std::string(text);
    const size_t dots = std::min<size_t>(columns, 2);
    return std::string(dots, '.').append(last_columns(text, columns - dots));
}

std::string padded(std::string_view text, size_t columns) {
    const std::string_view shown = first_columns(text, columns);
    return std::string(shown).append(columns - columns_of(shown), ' ');
}

}  // namespace heapsnoop
