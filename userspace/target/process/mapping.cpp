#include "target/process/mapping.h"

#include <algorithm>

#include "target/process/kernel_text.h"

namespace heapsnoop::target {
namespace {

std::string_view take_word(std::string_view& line) {
    const std::string_view word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
    return word;
}

}  // namespace

std::vector<Mapping> Mapping::parse(std::string_view maps) {
    constexpr std::string_view kDeleted = " (deleted)";
    std::vector<Mapping> mappings;
    for (std::string_view line : split(maps, "\n")) {
        const std::string_view addresses = take_word(line), rights = take_word(line), offset = take_word(line);
        take_word(line);  // the device
        const std::string_view inode = take_word(line);
        hotspot::Range range{leading_number(addresses, 16).value_or(0),
                             leading_number(addresses.substr(addresses.find('-') + 1), 16).value_or(0)};
        const uint64_t listed_bytes =
            mappings.empty() ? 0 : mappings.back().range.end - std::min(mappings.back().range.end, range.start);
        range.start += listed_bytes;
        if (rights.size() != 4 || range.start >= range.end) continue;
        const bool deleted = line.ends_with(kDeleted);
        if (deleted) line.remove_suffix(kDeleted.size());
        mappings.push_back({.range = range,
                            .is_accessible = !rights.starts_with("---"),
                            .is_writable = rights[1] == 'w',
                            .is_shared = rights[3] == 's',
                            .file_offset = leading_number(offset, 16).value_or(0) + listed_bytes,
                            .path = std::string(line),
                            .deleted = deleted,
                            .inode = leading_number(inode).value_or(0)});
    }
    return mappings;
}

}  // namespace heapsnoop::target
