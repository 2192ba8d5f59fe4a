#include "fleet/config_file.h"

#include <fcntl.h>
#include <re2/re2.h>

// toml++ 3.3 asserts on some malformed keys, such as "[=", before it reports them.
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <numeric>

#include "util/error.h"
#include "util/fd.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::fleet {

struct ConfigTable::State {
    const std::string& path;
    const toml::table& table;
    const State* outer = nullptr;
    std::string prefix;  // "otlp."
    std::vector<std::string> asked;

    const toml::node* ask(const std::string& key) {
        asked.push_back(key);
        return table.get(key);
    }

    [[noreturn]] void fail(const toml::node& node, std::string_view key, std::string_view problem) const {
        throw Error("{}, line {}: {}{}: {}", path, node.source().begin.line, prefix, key, problem);
    }

    std::string text_of(const toml::node& node, std::string_view key) const {
        if (!node.is_string()) fail(node, key, "this takes text; put it in quotes");
        std::string text = **node.as_string();
        if (text.find('\0') != std::string::npos) fail(node, key, "the text has a NUL character; remove it");
        return text;
    }

    /// A quantity is a text with a unit, or a number.
    template <typename Value>
    void quantity(const std::string& key, Value& value, Value least, Value most, Value (*parse)(std::string_view),
                  const std::string& wanted) {
        const toml::node* node = ask(key);
        if (node == nullptr) return;
        const std::string text = node->is_integer()          ? std::to_string(**node->as_integer())
                                 : node->is_floating_point() ? std::to_string(**node->as_floating_point())
                                                             : node->value_or(std::string());
        try {
            value = parse(text);
        } catch (const UsageError&) {
            fail(*node, key, "the value is of the wrong kind; give " + wanted);
        }
        if (value < least || value > most) fail(*node, key, "the value is out of range; give " + wanted);
    }
};

namespace {

// It also bounds the depth of dotted keys, over which toml++ recurses.
constexpr size_t kMaxFileBytes = 64 << 10;

std::string read_text(const std::string& path) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    std::string text(kMaxFileBytes + 1, '\0');
    size_t size = 0;
    ssize_t count = file ? 1 : -1;
    while (count > 0 && (count = read(file.get(), &text[size], text.size() - size)) > 0) size += count;
    if (count < 0) throw Error("cannot read {}: {}; give --config the path of a TOML file", path, errno_text());
    if (size > kMaxFileBytes) {
        throw Error("{} is over the limit of {}; give --config a smaller file", path, format_bytes(kMaxFileBytes));
    }
    text.resize(size);
    if (text.find('\0') != std::string::npos) throw Error("{} is UTF-16, or is not text; save it as UTF-8", path);
    return text;
}

std::string_view line_of(std::string_view text, size_t number) {
    for (; number > 1 && text.find('\n') != std::string_view::npos; --number) text.remove_prefix(text.find('\n') + 1);
    return text.substr(0, text.find('\n'));
}

bool has_match(std::string_view text, const char* pattern) { return RE2::PartialMatch(text, pattern); }

std::string explain_syntax(std::string description, std::string_view line) {
    if (has_match(description, "(?i)utf-8")) return "the text is not UTF-8; save the file as UTF-8";
    if (has_match(line, "\r.")) return "lines end with CR alone; save the file with LF or CRLF";
    if (has_match(line, "^[^#]*[“”„‘’]")) return "these quotes are typographic; use \" or '";
    if (has_match(line, R"(^[^#"']*[^\x00-\x7f])")) {
        return "outside quotes there is a character that is not ASCII, such as a no-break space; type the line anew";
    }
    if (has_match(description, "escape sequence")) {
        return "a backslash in double quotes starts an escape; put the text in single quotes";
    }
    if (has_match(description, "redefine")) return "this is set twice; remove one of the two";
    if (has_match(line, R"(^[^#="']*=\s*([^\s"'\[{#0-9tf]|[0-9.]+[ :]?[\pL.:]))")) {
        return "the value is not TOML; put text, sizes and durations in quotes, and write true and false in lower case";
    }
    // toml++ quotes what it found, which may be a secret.
    RE2::Replace(&description, "(?s),? saw .*", "");
    RE2::Replace(&description, "(?s): '.*'", ": the value");
    RE2::Replace(&description, "^Error while parsing", "malformed");
    return description + "; write the line as TOML, such as key = \"text\"";
}

toml::table parse(const std::string& path) {
    const std::string text = read_text(path);
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        const std::string_view line = line_of(text, error.source().begin.line);
        std::string key;  // a stray line of base64 must not pass for one
        RE2::PartialMatch(line, R"(^\s*([a-z_.]{1,40})\s*=[^=\r])", &key);
        throw Error("{}, line {}: {}{}{}", path, error.source().begin.line, key, key.empty() ? "" : ": ",
                    explain_syntax(std::string(error.description()), line));
    }
}

size_t edit_distance(std::string_view typed, std::string_view known) {
    std::vector<size_t> row(known.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : typed) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column < row.size(); ++column) {
            const size_t replaced = diagonal + (std::tolower(letter) != known[column - 1]);
            diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
        }
    }
    return row.back();
}

std::string remedy_for_unknown(const ConfigTable::State& state, std::string_view key) {
    if (state.outer != nullptr && std::ranges::count(state.outer->asked, key) > 0) {
        return "move it above the first [table]";
    }
    const auto distance = [&](const std::string& known) { return edit_distance(key, known); };
    const auto nearest = std::ranges::min_element(state.asked, {}, distance);
    if (distance(*nearest) <= std::max<size_t>(2, key.size() / 3)) return fmt::format("did you mean {}?", *nearest);
    std::vector<std::string> related;
    std::ranges::copy_if(state.asked, std::back_inserter(related),
                         [&](const std::string& known) { return known.starts_with(key) || key.starts_with(known); });
    if (!related.empty()) return fmt::format("did you mean {}?", join(related, " or "));
    return "the keys here are " + join(state.asked, ", ");
}

}  // namespace

void ConfigTable::read_file(const std::string& path, const Reader& read) { visit({path, parse(path)}, read); }

void ConfigTable::visit(State state, const Reader& read) {
    ConfigTable table(state);
    read(table);
    table.refuse_unknown_keys();
}

void ConfigTable::flag(const std::string& key, bool& value) {
    const toml::node* node = state_.ask(key);
    if (node == nullptr) return;
    if (!node->is_boolean()) fail(key, "the value is of the wrong kind; give true or false, without quotes");
    value = **node->as_boolean();
}

void ConfigTable::text(const std::string& key, std::string& value) {
    if (const toml::node* node = state_.ask(key)) value = state_.text_of(*node, key);
}

void ConfigTable::texts(const std::string& key, std::vector<std::string>& value, void (*check)(const std::string&)) {
    const toml::node* node = state_.ask(key);
    if (node == nullptr) return;
    value.clear();
    const auto add = [&](const toml::node& item) {
        try {
            check(value.emplace_back(state_.text_of(item, key)));
        } catch (const UsageError& error) {
            state_.fail(item, key, error.what());
        }
    };
    if (!node->is_array()) return add(*node);
    for (const toml::node& item : *node->as_array()) add(item);
}

void ConfigTable::count(const std::string& key, uint32_t& value, uint32_t least, uint32_t most) {
    uint64_t wide = value;
    state_.quantity<uint64_t>(key, wide, least, most, parse_count,
                              fmt::format("a whole number from {} to {}", least, most));
    value = wide;
}

void ConfigTable::size(const std::string& key, uint64_t& value, uint64_t least, uint64_t most) {
    state_.quantity(key, value, least, most, parse_bytes,
                    fmt::format(R"(a size from "{}" to "{}")", format_bytes(least), format_bytes(most)));
}

void ConfigTable::duration(const std::string& key, std::chrono::nanoseconds& value, std::chrono::nanoseconds least,
                           std::chrono::nanoseconds most) {
    state_.quantity(key, value, least, most, parse_duration,
                    fmt::format(R"(a duration from "{}" to "{}")", format_duration(least), format_duration(most)));
}

void ConfigTable::table(const std::string& key, const Reader& read) {
    const toml::node* node = state_.ask(key);
    if (node == nullptr) return;
    if (!node->is_table()) fail(key, fmt::format("this is a table; start it with the line [{}{}]", state_.prefix, key));
    visit({state_.path, *node->as_table(), &state_, state_.prefix + key + '.'}, read);
}

void ConfigTable::tables(const std::string& key, const Reader& read) {
    const toml::node* node = state_.ask(key);
    if (node == nullptr || (node->is_array() && node->as_array()->empty())) return;
    if (!node->is_array_of_tables()) fail(key, fmt::format("this is a list of tables; start each with [[{}]]", key));
    for (const toml::node& item : *node->as_array()) {
        visit({state_.path, *item.as_table(), &state_, state_.prefix + key + '.'}, read);
    }
}

std::vector<std::string> ConfigTable::keys() const {
    std::vector<std::string> keys;
    for (const auto& [key, node] : state_.table) keys.emplace_back(key.str());
    return keys;
}

void ConfigTable::refuse_unknown_keys() const {
    for (const auto& key : keys()) {
        if (std::ranges::count(state_.asked, key) == 0) fail(key, "no such key; " + remedy_for_unknown(state_, key));
    }
}

void ConfigTable::fail(const std::string& key, const std::string& problem) const {
    const toml::node* node = state_.table.get(key);
    state_.fail(node != nullptr ? *node : state_.table, key, problem);
}

}  // namespace heapsnoop::fleet
