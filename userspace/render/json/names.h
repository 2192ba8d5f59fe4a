#pragma once

#include <deque>

#include "analysis/rows/grouping.h"
#include "util/json.h"

namespace heapsnoop::render {

/// Texts and frames as JSON, each made when it is first needed. The names may grow, and must outlive this.
class JsonNames {
public:
    explicit JsonNames(const analysis::Names& names) : names_(names) {}

    const EncodedJson& text(events::TextId id);
    /// Valid until the next call.
    const EncodedJson& frame(events::FrameId id) {
        return id < frames_.size() && !frames_[id].text.empty() ? frames_[id] : make_frame(id);
    }
    /// The members that say what a row stands for.
    void write_row_members(JsonWriter& json, analysis::RowKey key, const analysis::By& by);

private:
    const EncodedJson& make_frame(events::FrameId id);

    const analysis::Names& names_;
    std::deque<EncodedJson> texts_;
    std::vector<EncodedJson> frames_;
};

}  // namespace heapsnoop::render
