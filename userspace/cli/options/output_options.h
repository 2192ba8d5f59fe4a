#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>

#include "cli/command.h"

namespace heapsnoop::cli {

/// For Command::choice, from things that know their own word.
template <typename Items>
auto with_words(const Items& items) {
    std::vector<std::pair<std::string_view, std::ranges::range_value_t<Items>>> words;
    words.reserve(items.size());
    for (const auto& item : items) words.emplace_back(item.word, item);
    return words;
}

/// --format, -o and --force. A Format has a `word` and `extensions`, and the first of `formats` is the default.
template <typename Format>
struct OutputOptions {
    std::span<const Format> formats;
    std::optional<Format> chosen;
    std::string path = "-";
    bool force = false;

    void add_to(Command& command) {
        command.choice("--format", with_words(formats), chosen, "Default: text, or what the extension of -o implies");
        command.option(
            "-o,--output", "FILE", [this](const std::string& text) { path = text; }, "Write to this file");
        command.flag("--force", force, "Overwrite that file if it exists");
    }

    Format format() const {
        const auto ends_path = [this](std::string_view end) { return !end.empty() && path.ends_with(end); };
        for (const Format& implied : formats) {
            if (std::ranges::any_of(implied.extensions, ends_path)) return chosen.value_or(implied);
        }
        return chosen.value_or(formats.front());
    }
};

}  // namespace heapsnoop::cli
