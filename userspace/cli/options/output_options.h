#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>

#include "cli/command.h"
#include "cli/options/extensions.h"
#include "util/output/output_file.h"
#include "util/text.h"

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

    /// Without --format, throws UsageError if the name promises a format that is not among these.
    Format format() const {
        if (chosen) return *chosen;
        const std::string_view extension = format_extension(path);
        if (extension.empty()) return formats.front();
        std::vector<std::string> usual;
        for (const Format& implied : formats) {
            if (std::ranges::count(implied.extensions, extension) != 0) return implied;
            usual.emplace_back(implied.extensions[0]);
        }
        throw UsageError("this command cannot write {} files; end the name with {} or {}, or give --format", extension,
                         join({usual.begin(), usual.end() - 1}, ", "), usual.back());
    }

    /// Refuses a wrong name first.
    OutputFile open() const {
        format();
        return {path, Overwrite{force}};
    }
};

}  // namespace heapsnoop::cli
