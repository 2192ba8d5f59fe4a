#include "render/json/names.h"

#include "render/words.h"

namespace heapsnoop::render {

const EncodedJson& JsonNames::text(events::TextId id) {
    if (id >= texts_.size()) texts_.resize(names_.texts.size());
    if (texts_[id].text.empty()) texts_[id] = encode_json(names_.texts[id]);
    return texts_[id];
}

void JsonNames::write_row_members(JsonWriter& json, analysis::RowKey key, const analysis::By& by) {
    using Place = analysis::By::Place;
    if (by.label != nullptr) {
        json.member(by.word, by.label(key.place, names_));
    } else if (by.place == Place::kSite) {
        json.member("site", frame(key.place));
    } else if (by.place == Place::kStack) {
        json.array("stack", [&] {
            for (const events::FrameId id : names_.frames_of(key.place)) json.value(frame(id));
        });
    } else if (by.place == Place::kThread) {
        const events::Thread& thread = names_.threads[key.place];
        json.object("thread", [&] { json.member("id", thread.java_id).member("name", text(thread.name)); });
    }
    if (by.has_class) json.member("class", text(key.type));
}

const EncodedJson& JsonNames::make_frame(events::FrameId id) {
    const events::Frame& frame = names_.frames[id];
    frames_.resize(names_.frames.size());
    return frames_[id] = encode_json([&](JsonWriter& json) {
               json.member("class", names_.texts[frame.type]).member("method", names_.texts[frame.method]);
               json.member("file", names_.texts[frame.file]).member("line", frame.line);
               json.member("kind", word_for(frame.kind, kFrameKinds));
           });
}

}  // namespace heapsnoop::render
