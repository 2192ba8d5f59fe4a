#include "render/html/page_data.h"

#include <fmt/core.h>

#include <ranges>

#include "analysis/views/collection_log.h"
#include "analysis/views/timeline.h"
#include "page/image.h"
#include "render/labels.h"
#include "render/words.h"
#include "util/text.h"

namespace heapsnoop::render {

std::string page_text(std::string_view text) {
    std::string json = "\"";
    for (const char byte : printable(text)) {
        if (byte == '"' || byte == '\\') json += '\\';
        byte == '<' ? append(json, "\\u003c") : append(json, byte);
    }
    return json + '"';
}

std::string page_tree(const analysis::Profile& stacks) {
    const analysis::Names& names = stacks.names();
    const auto frame_json = [&](events::FrameId frame) {
        const std::string method = method_label(frame, names);
        return concat('[', page_text(method), ',', page_text(frame_label(frame, names).substr(method.size())), ']');
    };
    std::vector<events::TextId> classes;
    std::vector<uint32_t> class_numbers(names.texts.size());  // from 1
    const auto add_leaf = [&](std::string& json, const analysis::Profile::Row& row) {
        uint32_t& number = class_numbers[row.key.type];
        if (number == 0) {
            classes.push_back(row.key.type);
            number = classes.size();
        }
        append_item(json, row.key.place, ',', number - 1, ',', stacks.grouper().site_of(row.key.place));
    };
    std::string leaves = json_flat_list(stacks.rows(), add_leaf);
    const auto own_json = [&](events::FrameId id) {
        const events::Frame& frame = names.frames[id];
        const bool is_own = frame.kind == events::FrameKind::kJava && stacks.grouper().is_own(names.texts[frame.type]);
        return is_own ? std::to_string(id) : std::string();
    };
    const auto add_stack = [](std::string& json, const events::Stack& stack) {
        append_item(json, stack.caller, ',', stack.frame);
    };
    return json_object(
        {{"frames", json_list(std::views::iota(size_t{0}, names.frames.size()), frame_json)},
         {"ownFrames", json_list(std::views::iota(size_t{0}, names.frames.size()), own_json)},
         {"classes", json_list(classes, [&](events::TextId type) { return page_text(class_label(type, names)); })},
         {"stacks", json_flat_list(names.stacks, add_stack)},
         {"leaves", std::move(leaves)}});
}

std::string page_weights(const analysis::Report& report) {
    return json_flat_list(report.rows, [&](std::string& json, const analysis::Report::Row& row) {
        const analysis::Estimate& amount = report.view == analysis::View::kGc ? row.promoted : row.estimate;
        if (amount.samples == 0) return;
        append_item(json, row.index, ',', amount.bytes.estimate, ',', amount.objects.estimate, ',', amount.samples);
    });
}

std::string page_timeline(const analysis::Profile& profile) {
    using Slot = analysis::Timeline::Slot;
    const analysis::Timeline& timeline = profile.timeline();
    const auto column = [&](auto member) { return page_column(timeline.slots(), member); };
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
                        {"net", column(&Slot::net_bytes)},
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
