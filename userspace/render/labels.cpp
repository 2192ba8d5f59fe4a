#include "render/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "render/words.h"
#include "util/units.h"

namespace heapsnoop::render {

std::string frame_label(events::FrameId frame, const analysis::Names& names) {
    const std::string& file = names.texts[names.frames[frame].file];
    const uint32_t line = names.frames[frame].line;
    std::string method = method_label(frame, names);
    if (line != 0) return fmt::format("{}({}:{})", method, file.empty() ? "line" : file, line);
    return file.empty() ? method : fmt::format("{}({})", method, file);
}

std::string class_label(events::TextId type, const analysis::Names& names) {
    return names.texts[type].empty() ? "[unknown class]" : names.texts[type];
}

std::optional<std::string> place_name(uint32_t place, const analysis::By& by, const analysis::Names& names) {
    if (by.label != nullptr) return by.label(place, names);
    return by.place == analysis::By::Place::kThread ? std::optional(thread_label(place, names)) : std::nullopt;
}

std::string row_label(analysis::RowKey key, const analysis::By& by, const analysis::Names& names) {
    using Place = analysis::By::Place;
    std::optional<std::string> place =
        by.shows(Place::kSite) ? frame_label(key.place, names) : place_name(key.place, by, names);
    if (!place) return class_label(key.type, names);
    if (by.shows(Place::kThread) && key.place != 0) *place += fmt::format(" (id {})", names.threads[key.place].java_id);
    if (by.has_class) *place += "  " + class_label(key.type, names);
    return *std::move(place);
}

std::string brief_row_label(uint32_t row, const analysis::Profile& profile) {
    const analysis::By& by = profile.grouper().grouping().by;
    return row_label(profile.grouper().without_callers(profile.rows()[row].key),
                     by.shows(analysis::By::Place::kStack) ? analysis::By::kSite : by, profile.names());
}

std::string cause_label(const events::Collection& collection, const analysis::Names& names) {
    return collection.forced ? "forced by heapsnoop" : names.texts[collection.cause];
}

std::string collection_label(const analysis::NumberedCollection& collection, const analysis::Names& names) {
    if (!analysis::ages_objects(collection)) {
        return fmt::format("concurrent marking at {}", time_label(collection.start_ns));
    }
    const std::string cause = cause_label(collection, names);
    return fmt::format("collection {} ({}{}{}) at {}", collection.number, word_for(collection.kind, kCollectionKinds),
                       cause.empty() ? "" : ", ", cause, time_label(collection.start_ns));
}

std::string time_label(uint64_t time_ns) {
    return format_duration(std::chrono::nanoseconds(std::min<uint64_t>(time_ns, INT64_MAX)));
}

std::string bytes_range(const analysis::Interval& bytes) {
    return fmt::format("{} to {}", format_bytes(bytes.low), format_bytes(bytes.high));
}

std::string percent(uint64_t part, uint64_t whole) {
    return percent(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
}

std::string percent(double fraction) {
    return fraction > 0 && fraction < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * fraction);
}

std::string share_label(const std::optional<analysis::Share>& share) {
    if (!share) return "unknown";
    return fmt::format("{:.1f}% ({:.1f} to {:.1f})", 100 * share->estimate, 100 * share->low, 100 * share->high);
}

std::string error_bar(const analysis::Interval& interval) {
    if (interval.estimate == 0) return "";
    const auto estimate = static_cast<double>(interval.estimate);
    const double below = std::ceil(100 * static_cast<double>(interval.estimate - interval.low) / estimate);
    const double above = std::ceil(100 * static_cast<double>(interval.high - interval.estimate) / estimate);
    if (std::abs(above - below) <= 3) return fmt::format("±{:.0f}%", std::max(above, below));
    return fmt::format("-{:.0f}% +{:.0f}%", below, above);
}

std::string plural(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

}  // namespace heapsnoop::render
