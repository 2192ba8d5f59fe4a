#include "render/html/page_data.h"

#include "analysis/views/collection_log.h"
#include "analysis/views/timeline.h"
#include "render/labels.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

void write_page_frames(JsonWriter& json, const analysis::Profile& stacks) {
    const analysis::Names& names = stacks.names();
    std::vector<events::FrameId> own_frames;
    json.array("frames", [&] {
        for (events::FrameId id = 0; id < names.frames.size(); ++id) {
            const std::string method = method_label(id, names);
            json.value(std::array{printable(method), printable(frame_label(id, names).substr(method.size()))});
            const events::Frame& frame = names.frames[id];
            if (frame.kind == events::FrameKind::kJava && stacks.grouper().is_own(names.texts[frame.type])) {
                own_frames.push_back(id);
            }
        }
    });
    json.member("ownFrames", own_frames);
}

void write_page_leaves(JsonWriter& json, const analysis::Profile& stacks) {
    std::vector<std::string> classes;
    std::vector<uint32_t> class_numbers(stacks.names().texts.size());  // from 1
    json.array("leaves", [&] {
        for (const analysis::Profile::Row& row : stacks.rows()) {
            uint32_t& number = class_numbers[row.key.type];
            if (number == 0) {
                classes.push_back(class_label(row.key.type, stacks.names()));
                number = classes.size();
            }
            json.value(row.key.place).value(number - 1).value(stacks.grouper().site_of(row.key.place));
        }
    });
    json.member("classes", page_texts(classes));
}

}  // namespace

int64_t page_number(double amount) {
    const auto size =
        static_cast<int64_t>(std::min<uint64_t>(analysis::rounded(amount <= -1 ? -amount : amount), INT64_MAX));
    return amount <= -1 ? -size : size;
}

void write_page_tree(PageWriter& page, const analysis::Profile& stacks) {
    page.object_aside("tree", [&stacks](JsonWriter& json) {
        write_page_frames(json, stacks);
        json.array("stacks", [&] {
            for (const events::Stack& stack : stacks.names().stacks) json.value(stack.caller).value(stack.frame);
        });
        write_page_leaves(json, stacks);
    });
}

void write_page_weights(JsonWriter& json, const analysis::ViewTallies& stacks) {
    json.array("weights", [&] {
        for (const analysis::RowTallies& row : stacks.found.rows) {
            const analysis::Tally& tally = stacks.ranking_tally(row);
            if (tally.samples() == 0) continue;
            json.value(row.index).value(analysis::rounded(tally.bytes())).value(page_objects(tally.objects()));
            json.value(tally.samples());
        }
    });
}

void write_page_timeline(JsonWriter& json, const analysis::Profile& profile) {
    using Slot = analysis::Timeline::Slot;
    const auto& timeline = profile.kept<analysis::Timeline>();
    const events::Start& start = profile.history().start;
    const auto column = [&](auto member) { return page_column(timeline.slots(), member); };
    const auto write_collections = [&] {
        for (const auto& entry : profile.kept<analysis::CollectionLog>().entries()) {
            json.array([&, &collection = entry.collection] {
                json.value(collection.start_ns)
                    .value(collection.pause_ns)
                    .value(word_for(collection.kind, kCollectionKinds));
                json.value(printable(cause_label(collection, profile.names())));
                json.value(entry.freed.total.bytes.estimate).value(entry.promoted.total.bytes.estimate);
                json.value(collection.heap_used_bytes);
            });
        }
    };
    json.object("timeline", [&] {
        json.member("fromNs", profile.begin_ns()).member("toNs", profile.end_ns()).member("slotNs", timeline.slot_ns());
        json.member("knowsDeaths", start.liveness == events::Liveness::kTracked);
        json.member("knowsMoves", !profile.history().is_off_heap && analysis::shows_moves(start))
            .member("carried", analysis::rounded(timeline.carried_bytes()));
        json.member("allocated", column(&Slot::allocated_bytes)).member("net", column(&Slot::net_bytes));
        json.member("promoted", column(&Slot::promoted_bytes)).array("collections", write_collections);
        json.array("readings", [&] {
            for (const Slot& slot : timeline.slots()) {
                if (slot.heap_used_bytes != 0)
                    json.value(std::array{slot.reading_ns, slot.heap_used_bytes, slot.heap_committed_bytes});
            }
        });
    });
}

}  // namespace heapsnoop::render
