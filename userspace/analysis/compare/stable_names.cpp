#include "analysis/compare/stable_names.h"

#include <algorithm>

namespace heapsnoop::analysis {
namespace {

constexpr std::string_view kCounter = "0123456789";
constexpr std::string_view kHash = "0123456789abcdef";
constexpr std::string_view kRandomWord = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// What a generator puts before the varying part, and what that part is made of.
constexpr std::pair<std::string_view, std::string_view> kGenerators[] = {
    {"jdk.proxy", kCounter},
    {".$Proxy", kCounter},
    {".GeneratedMethodAccessor", kCounter},
    {".GeneratedConstructorAccessor", kCounter},
    {".GeneratedSerializationConstructorAccessor", kCounter},
    {"CGLIB$$", kHash},
    {"ByGuice$$", kHash},
    {"$HibernateProxy$", kRandomWord},
    {"$MockitoMock$", kRandomWord},
    {"$ByteBuddy$", kRandomWord},
    {"$auxiliary$", kRandomWord},
};

}  // namespace

std::string stable_name(std::string_view name) {
    std::string stable(name);
    for (const auto& [marker, varying] : kGenerators) {
        std::string kept;
        std::string_view rest = stable;
        for (size_t at = 0; (at = rest.find(marker)) != std::string_view::npos;) {
            kept += rest.substr(0, at + marker.size());
            rest.remove_prefix(at + marker.size());
            const size_t end = std::min(rest.find_first_not_of(varying), rest.size());
            const bool is_whole_word = end == rest.size() || kRandomWord.find(rest[end]) == std::string_view::npos;
            if (is_whole_word) rest.remove_prefix(end);
        }
        if (!kept.empty()) stable = kept.append(rest);
    }
    return stable;
}

void StableNames::accept(const events::Event& event) {
    const auto* text = std::get_if<events::Text>(&event);
    if (text == nullptr) return next_.accept(event);
    next_.accept(events::Text{stable_name(text->value)});
}

}  // namespace heapsnoop::analysis
