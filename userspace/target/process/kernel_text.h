// Reading the text files of procfs and cgroupfs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapsnoop::target {

/// The file `path` relative to `directory`, cut at 64 MiB. On failure errno says why.
std::optional<std::string> read_kernel_file(int directory, const char* path);

/// The entries of a directory whose names are numbers, in rising order.
std::vector<int> numbered_entries(int directory, const char* path);

/// The parts between any of `separators`, without empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The number that `text` starts with.
std::optional<uint64_t> leading_number(std::string_view text, int base = 10);

/// The words after `key` on the line whose first word it is.
std::vector<std::string_view> words_after(std::string_view text, std::string_view key);

/// The first of those words as a number, or 0.
uint64_t number_after(std::string_view text, std::string_view key, int base = 10);

/// What follows the last slash.
std::string_view base_name(std::string_view path);

}  // namespace heapsnoop::target
