#include "render/html/page_selection.h"

#include <fmt/core.h>

#include "util/text.h"

namespace heapsnoop::render {
namespace {

/// It is printable, and stays one word in a shell. What cannot be shown takes the quotes that have escapes.
std::string shell_word(const std::string& text) {
    const auto is_safe = [](unsigned char at) { return std::isalnum(at) != 0 || at == '.' || at == ':' || at == '_'; };
    if (!text.empty() && std::ranges::all_of(text, is_safe)) return text;
    const bool needs_escapes = printable(text) != text;
    std::string word = needs_escapes ? "$'" : "'";
    for (const unsigned char at : text) {
        if (needs_escapes && !is_safe(at)) {
            word += fmt::format("\\x{:02x}", at);
        } else {
            word += at == '\'' ? "'\\''" : std::string(1, static_cast<char>(at));
        }
    }
    return word + "'";
}

std::string shell_option(std::string_view name, const std::string& value) {
    return fmt::format("{}{}{}", name, value.starts_with('-') ? '=' : ' ', shell_word(value));
}

}  // namespace

void write_page_selection(JsonWriter& json, const analysis::Profile& profile) {
    const analysis::Selection& selection = profile.selection();
    std::vector<std::string> filters, others;
    for (const analysis::Pattern& each : selection.include) filters.push_back(shell_option("--include", each.text()));
    for (const analysis::Pattern& each : selection.exclude) filters.push_back(shell_option("--exclude", each.text()));
    if (selection.off_heap) others.emplace_back("--off-heap");
    for (const std::string& package : profile.grouper().grouping().app_packages)
        others.push_back(shell_option("--app", package));
    json.object("selection", [&] {
        json.member("filters", filters).member("others", others);
        json.member("hasFrom", selection.from_ns != 0).member("hasTo", selection.to_ns != analysis::kForever);
    });
}

}  // namespace heapsnoop::render
