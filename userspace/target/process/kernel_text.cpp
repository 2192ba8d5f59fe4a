#include "target/process/kernel_text.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "util/fd.h"

namespace heapsnoop::target {

std::optional<std::string> read_kernel_file(int directory, const char* path) {
    constexpr size_t kMaxBytes = 64 << 20;
    const Fd file(openat(directory, path, O_RDONLY | O_CLOEXEC));
    if (!file) return std::nullopt;
    std::string text;
    std::array<char, 16384> buffer;
    while (text.size() < kMaxBytes) {
        const ssize_t count = read(file.get(), buffer.data(), buffer.size());
        if (count < 0) return std::nullopt;
        if (count == 0) break;
        text.append(buffer.data(), count);
    }
    return text;
}

std::vector<int> numbered_entries(int directory, const char* path) {
    dirent** entries = nullptr;
    const int count = scandirat(directory, path, &entries, nullptr, nullptr);
    std::vector<int> numbers;
    for (int index = 0; index < count; ++index) {
        if (const auto number = leading_number(entries[index]->d_name)) numbers.push_back(static_cast<int>(*number));
        free(entries[index]);
    }
    free(entries);
    std::ranges::sort(numbers);
    return numbers;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (size_t start = 0; start < text.size();) {
        // find_first_of makes a call for each character.
        const size_t found =
            separators.size() == 1 ? text.find(separators[0], start) : text.find_first_of(separators, start);
        const size_t end = std::min(found, text.size());
        if (end > start) parts.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

std::optional<uint64_t> leading_number(std::string_view text, int base) {
    uint64_t number = 0;
    if (std::from_chars(text.begin(), text.end(), number, base).ec != std::errc()) return std::nullopt;
    return number;
}

std::vector<std::string_view> words_after(std::string_view text, std::string_view key) {
    for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
        if (at != 0 && text[at - 1] != '\n') continue;
        const auto words = split(text.substr(at, text.find('\n', at) - at), " \t");
        if (words.front() == key) return {words.begin() + 1, words.end()};
    }
    return {};
}

uint64_t number_after(std::string_view text, std::string_view key, int base) {
    const auto words = words_after(text, key);
    return words.empty() ? 0 : leading_number(words.front(), base).value_or(0);
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace heapsnoop::target
