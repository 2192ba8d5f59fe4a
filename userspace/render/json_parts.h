// Builds JSON from pieces that are JSON already.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace heapsnoop::render {

/// The names need no escapes.
inline std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
    std::string json = "{";
    for (const auto& [name, value] : members) {
        json.append(json.size() == 1 ? "\"" : ",\"").append(name).append("\":").append(value);
    }
    return std::move(json) + "}";
}

/// Items for which `to_json` gives nothing are left out.
std::string json_list(const auto& items, const auto& to_json) {
    std::string json = "[";
    for (const auto& item : items) {
        const std::string piece = to_json(item);
        if (!piece.empty()) json.append(json.size() == 1 ? "" : ",").append(piece);
    }
    return std::move(json) + "]";
}

}  // namespace heapsnoop::render
