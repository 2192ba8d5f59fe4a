#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <span>
#include <string_view>

#include "events/names.h"

namespace heapsnoop::capture {

/// Gives texts, frames, stacks and threads their ids, and defines each in the stream the first time.
/// Its tables are bounded: once one is full, new entries lose detail, visibly, and never their weight.
class Dictionary {
public:
    explicit Dictionary(events::Sink& sink) : sink_(sink) {}

    events::TextId text(std::string_view value);
    events::FrameId frame(std::string_view type, std::string_view method, std::string_view file, uint32_t line);
    events::FrameId frame(const events::Frame& frame);
    events::FrameId native_frame(std::string_view function, std::string_view library);
    events::FrameId marker(std::string_view note);
    events::StackId stack(std::span<const events::FrameId> innermost_first);
    events::ThreadId thread(uint64_t java_id, events::TextId name);

    /// Starts afresh for a new stream, and gives up what it had.
    events::Names renew();

private:
    struct Hash {
        using is_transparent = void;
        size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
        size_t operator()(const events::Frame& frame) const;
    };

    events::TextId define_text(std::string_view value);
    size_t count_new_nodes(std::span<const events::FrameId> innermost_first) const;
    bool has_room_for(std::span<const events::FrameId> innermost_first, size_t depth_allowed);
    events::StackId define_stack(std::span<const events::FrameId> innermost_first);
    events::StackId callee_of(events::StackId caller, events::FrameId frame);

    events::Sink& sink_;
    boost::unordered_flat_map<std::string, events::TextId, Hash, std::equal_to<>> texts_;
    boost::unordered_flat_map<events::Frame, events::FrameId, Hash> frames_;
    // By id. Most stacks directly follow their caller, so only the others need an index.
    std::deque<events::Stack> stacks_{events::Stack{}};
    boost::unordered_flat_map<std::pair<events::StackId, events::FrameId>, events::StackId> branches_;
    boost::unordered_flat_map<std::pair<uint64_t, events::TextId>, events::ThreadId> threads_;
    size_t text_bytes_ = 0;
    std::vector<uint32_t> nodes_by_site_;  // what the stacks that end in each frame have added to the tree
    size_t reserve_used_ = 0;
    // The last stack, outermost first. The next one mostly begins the same way.
    std::vector<std::pair<events::FrameId, events::StackId>> path_;
};

}  // namespace heapsnoop::capture
