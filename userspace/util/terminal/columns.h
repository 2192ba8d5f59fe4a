// Fitting text to a terminal, where a character takes no column, one or two. The text must be printable already.
#pragma once

#include <string>
#include <string_view>

namespace heapsnoop {

size_t columns_of(std::string_view text);

/// The longest start, or end, of the text that fits.
std::string_view first_columns(std::string_view text, size_t columns);
std::string_view last_columns(std::string_view text, size_t columns);

/// The text if it fits, and otherwise ".." and its end, which is the telling part of a Java name.
std::string shortened(std::string_view text, size_t columns);

/// Cut or filled with spaces to exactly that width.
std::string padded(std::string_view text, size_t columns);

}  // namespace heapsnoop
