#include "util/units.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "util/error.h"
#include "util/numbers.h"

namespace heapsnoop {
namespace {

struct Unit {
    std::string_view name;
    double scale;
};

constexpr Unit kByteUnits[] = {{"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10}, {"kib", 0x1p10},
                               {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},  {"gb", 0x1p30},
                               {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40}};
constexpr Unit kTimeUnits[] = {{"", 1e9},   {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},
                               {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}};

std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
    const char* const end = text.data() + text.size();
    double number = 0;
    const auto [rest, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
    if (error != std::errc() || std::signbit(number)) return std::nullopt;

    std::string name(rest != end && *rest == ' ' ? rest + 1 : rest, end);
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const auto unit = std::ranges::find(units, name, &Unit::name);
    // The bound leaves room to add a duration to a clock's reading.
    if (unit == units.end() || !(number * unit->scale < 0x1p62)) return std::nullopt;
    return std::llround(number * unit->scale);
}

/// Three significant digits.
std::string format_scaled(uint64_t whole, double step, std::span<const char* const> suffixes) {
    auto value = static_cast<double>(whole);
    size_t unit = 0;
    for (; value >= step - 0.5 && unit + 1 < suffixes.size(); ++unit) value /= step;
    const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return fmt::format("{:.{}f}{}", value, decimals, suffixes[unit]);
}

std::string format_pair(int64_t minor_total, int64_t minor_per_major, const char* major, const char* minor) {
    const std::string first = fmt::format("{} {}", minor_total / minor_per_major, major);
    const int64_t rest = minor_total % minor_per_major;
    return rest == 0 ? first : fmt::format("{} {} {}", first, rest, minor);
}

}  // namespace

uint64_t parse_bytes(std::string_view text) {
    if (const auto bytes = parse_quantity(text, kByteUnits)) return *bytes;
    throw UsageError("'{}' is not a size; write it like 4096, 512k or 1MiB", text);
}

std::chrono::nanoseconds parse_duration(std::string_view text) {
    if (const auto nanoseconds = parse_quantity(text, kTimeUnits)) return std::chrono::nanoseconds(*nanoseconds);
    throw UsageError("'{}' is not a duration; write it like 500ms, 90s, 5m or 2h", text);
}

uint64_t parse_count(std::string_view text) {
    if (const auto count = whole_number<uint64_t>(text)) return *count;
    throw UsageError("'{}' is not a count; write a whole number such as 20", text);
}

std::string format_bytes(uint64_t bytes) {
    constexpr const char* kSuffixes[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    return format_scaled(bytes, 1024, kSuffixes);
}

std::string format_count(uint64_t count) {
    constexpr const char* kSuffixes[] = {"", "k", "M", "G", "T", "P", "E"};
    return format_scaled(count, 1000, kSuffixes);
}

std::string format_duration(std::chrono::nanoseconds duration) {
    const double seconds = std::chrono::duration<double>(duration).count();
    if (seconds < 0.9995) return fmt::format("{:.3g} ms", std::round(seconds * 1e6) / 1e3);
    if (seconds < 59.95) return fmt::format("{:.3g} s", std::round(seconds * 10) / 10);
    if (seconds < 3599.5) return format_pair(std::llround(seconds), 60, "min", "s");
    return format_pair(std::llround(seconds / 60), 60, "h", "min");
}

}  // namespace heapsnoop
