#pragma once

#include <deque>
#include <string>

#include "analysis/names.h"

namespace heapsnoop::render {

/// Quoted, and in ASCII.
std::string json_text(const std::string& text);

/// Texts and frames as JSON, each made when it is first needed. The names may grow, and must outlive this.
class JsonNames {
public:
    explicit JsonNames(const analysis::Names& names) : names_(names) {}

    const std::string& text(events::TextId id);
    /// Valid until the next call.
    const std::string& frame(events::FrameId id) {
        return id < frames_.size() && !frames_[id].empty() ? frames_[id] : make_frame(id);
    }

private:
    const std::string& make_frame(events::FrameId id);

    const analysis::Names& names_;
    std::deque<std::string> texts_;
    std::vector<std::string> frames_;
};

}  // namespace heapsnoop::render
