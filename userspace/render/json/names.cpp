#include "render/json/names.h"

#include "render/words.h"

namespace heapsnoop::render {

const EncodedJson& JsonNames::text(events::TextId id) {
    if (id >= texts_.size()) texts_.resize(names_.texts.size());
    if (texts_[id].text.empty()) texts_[id] = encode_json(names_.texts[id]);
    return texts_[id];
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
