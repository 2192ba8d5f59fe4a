#include "render/json/names.h"

#include "render/json/json_parts.h"
#include "render/words.h"

namespace heapsnoop::render {

const std::string& JsonNames::text(events::TextId id) {
    if (id >= texts_.size()) texts_.resize(names_.texts.size());
    if (texts_[id].empty()) texts_[id] = json_text(names_.texts[id]);
    return texts_[id];
}

const std::string& JsonNames::make_frame(events::FrameId id) {
    const events::Frame& frame = names_.frames[id];
    frames_.resize(names_.frames.size());
    return frames_[id] = concat(R"({"class":)", text(frame.type), R"(,"method":)", text(frame.method), R"(,"file":)",
                                text(frame.file), R"(,"line":)", frame.line, R"(,"kind":")",
                                word_for(frame.kind, kFrameKinds), R"("})");
}

}  // namespace heapsnoop::render
