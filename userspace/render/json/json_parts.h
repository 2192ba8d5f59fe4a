// Builds JSON from pieces that are JSON already.
#pragma once

#include <charconv>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace heapsnoop::render {

inline void append_piece(std::string& json, std::string_view piece) { json += piece; }
inline void append_piece(std::string& json, char piece) { json += piece; }

/// A fraction gets the fewest digits that tell it from its neighbours.
template <typename Number>
requires std::is_arithmetic_v<Number>
void append_piece(std::string& json, Number number) {
    char digits[32];
    json.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
}

/// Appends texts and numbers. For what is written once per row: it takes a fraction of fmt::format's time.
void append(std::string& json, const auto&... pieces) { (append_piece(json, pieces), ...); }

/// The same as the next item of the list or object that `json` leaves open.
void append_item(std::string& json, const auto&... pieces) {
    if (json.back() != '[' && json.back() != '{') json += ',';
    append(json, pieces...);
}

std::string concat(const auto&... pieces) {
    std::string json;
    append(json, pieces...);
    return json;
}

/// Of anything with an estimate and two bounds.
void append_interval(std::string& json, const auto& interval) {
    append(json, R"({"estimate":)", interval.estimate, R"(,"low":)", interval.low, R"(,"high":)", interval.high, '}');
}

/// The names need no escapes.
inline std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
    size_t size = 2;
    for (const auto& [name, value] : members) size += name.size() + value.size() + 4;
    std::string json = "{";
    json.reserve(size);
    for (const auto& [name, value] : members) append_item(json, '"', name, "\":", value);
    return std::move(json) + "}";
}

/// `add` appends none, one or several items to the open list.
std::string json_flat_list(const auto& items, const auto& add) {
    std::string json = "[";
    for (const auto& item : items) add(json, item);
    return std::move(json) + "]";
}

/// Items for which `to_json` gives nothing are left out.
std::string json_list(const auto& items, const auto& to_json) {
    return json_flat_list(items, [&](std::string& json, const auto& item) {
        if (const std::string piece = to_json(item); !piece.empty()) append_item(json, piece);
    });
}

}  // namespace heapsnoop::render
