#include "render/page_data.h"

#include <ranges>

#include "analysis/collection_log.h"
#include "analysis/timeline.h"
#include "page/image.h"
#include "render/json_parts.h"
#include "render/labels.h"
#include "render/words.h"
#include "util/text.h"

namespace heapsnoop::render {

std::string page_text(std::string_view text) {
    std::string json = "\"";
    for (const char byte : printable(text)) {
        if (byte == '"' || byte == '\\') json += '\\';
        json += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
    }
    return json + '"';
}

std::string page_tree(const analysis::Profile& stacks) {
    const analysis::Names& names = stacks.names();
    const auto frame_json = [&](events::FrameId frame) {
        const std::string method = method_label(frame, names);
        return fmt::format("[{},{}]", page_text(method), page_text(frame_label(frame, names).substr(method.size())));
    };
    std::vector<events::TextId> classes;
    for (const auto& row : stacks.rows()) classes.push_back(row.key.type);
    std::ranges::sort(classes);
    classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
    const auto leaf_json = [&](const analysis::Profile::Row& row) {
        return fmt::format("{},{},{}", row.key.place, std::ranges::lower_bound(classes, row.key.type) - classes.begin(),
                           stacks.grouper().site_of(row.key.place));
    };
    const auto own_json = [&](events::FrameId id) {
        const events::Frame& frame = names.frames[id];
        const bool is_own = frame.kind == events::FrameKind::kJava && stacks.grouper().is_own(names.texts[frame.type]);
        return is_own ? std::to_string(id) : std::string();
    };
    const auto stack_json = [](const events::Stack& stack) { return fmt::format("{},{}", stack.caller, stack.frame); };
    return json_object(
        {{"frames", json_list(std::views::iota(size_t{0}, names.frames.size()), frame_json)},
         {"ownFrames", json_list(std::views::iota(size_t{0}, names.frames.size()), own_json)},
         {"classes", json_list(classes, [&](events::TextId type) { return page_text(class_label(type, names)); })},
         {"stacks", json_list(names.stacks, stack_json)},
         {"leaves", json_list(stacks.rows(), leaf_json)}});
}

std::string page_weights(const analysis::Report& report) {
    return json_list(report.rows, [&](const analysis::Report::Row& row) {
        const analysis::Estimate& amount = report.view == analysis::View::kGc ? row.promoted : row.estimate;
        if (amount.samples == 0) return std::string();
        return fmt::format("{},{},{},{}", row.index, amount.bytes.estimate, amount.objects.estimate, amount.samples);
    });
}

std::string page_timeline(const analysis::Profile& profile) {
    using Slot = analysis::Timeline::Slot;
    const analysis::Timeline& timeline = profile.timeline();
    const auto column = [&](auto Slot::*member) {
        return json_list(timeline.slots(), [member](const Slot& slot) {
            return std::to_string(analysis::rounded(static_cast<double>(slot.*member)));
        });
    };
    const auto collection_json = [&](const analysis::CollectionLog::Entry& entry) {
        const analysis::NumberedCollection& collection = entry.collection;
        return fmt::format(R"([{},{},"{}",{},{},{}])", collection.start_ns, collection.pause_ns,
                           word_for(collection.kind, kCollectionKinds),
                           page_text(cause_label(collection, profile.names())), entry.freed.total.bytes.estimate,
                           entry.promoted.total.bytes.estimate);
    };
    const events::Start& start = profile.history().start;
    return json_object({{"fromNs", std::to_string(profile.begin_ns())},
                        {"toNs", std::to_string(profile.end_ns())},
                        {"slotNs", std::to_string(timeline.slot_ns())},
                        {"knowsDeaths", fmt::format("{}", start.liveness == events::Liveness::kTracked)},
                        {"knowsMoves", fmt::format("{}", analysis::shows_moves(start))},
                        {"carried", std::to_string(analysis::rounded(timeline.carried_bytes()))},
                        {"allocated", column(&Slot::allocated_bytes)},
                        {"freed", column(&Slot::freed_bytes)},
                        {"promoted", column(&Slot::promoted_bytes)},
                        {"used", column(&Slot::heap_used_bytes)},
                        {"committed", column(&Slot::heap_committed_bytes)},
                        {"collections", json_list(profile.collections().entries(), collection_json)}});
}

void write_page(std::string_view data, const Output& out) {
    constexpr std::string_view kPlace = "@DATA@";
    const std::string_view page = page_image();
    const size_t place = page.find(kPlace);
    out(page.substr(0, place));
    out(data);
    out(page.substr(place + kPlace.size()));
}

}  // namespace heapsnoop::render
