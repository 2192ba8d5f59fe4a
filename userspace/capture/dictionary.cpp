#include "capture/dictionary.h"

#include <functional>
#include <utility>

namespace heapsnoop::capture {
namespace {

constexpr size_t kMaxEntries = 1 << 20;  // of texts, frames and threads each
constexpr std::string_view kNoRoom = "[too many names]";
constexpr size_t kMaxTextBytes = 64 << 20;

/// How many of its innermost frames a stack may keep once the tree has this many nodes.
size_t depth_allowed(size_t nodes) {
    constexpr size_t kMillion = 1 << 20;
    return nodes < 2 * kMillion ? SIZE_MAX : nodes < 3 * kMillion ? 16 : nodes < 4 * kMillion ? 4 : 0;
}

template <typename Map, typename Key, typename Define>
uint32_t intern(Map& ids, const Key& key, Define define) {
    if (const auto known = ids.find(key); known != ids.end()) return known->second;
    define();
    const auto id = static_cast<uint32_t>(ids.size() + 1);
    ids.emplace(key, id);
    return id;
}

}  // namespace

size_t Dictionary::Hash::operator()(const events::Frame& frame) const {
    return boost::hash_value(std::tuple(frame.type, frame.method, frame.line));
}

events::TextId Dictionary::text(std::string_view value) {
    if (value.empty()) return 0;
    if ((texts_.size() >= kMaxEntries || text_bytes_ >= kMaxTextBytes) && !texts_.contains(value)) value = kNoRoom;
    return define_text(value);
}

events::TextId Dictionary::define_text(std::string_view value) {
    return intern(texts_, value, [&] {
        text_bytes_ += value.size();
        sink_.accept(events::Text{std::string(value)});
    });
}

events::FrameId Dictionary::frame(const events::Frame& frame) {
    if (frames_.size() >= kMaxEntries && frame.kind != events::FrameKind::kMarker && !frames_.contains(frame))
        return marker(kNoRoom);
    return intern(frames_, frame, [&] { sink_.accept(frame); });
}

events::FrameId Dictionary::frame(std::string_view type, std::string_view method, std::string_view file,
                                  uint32_t line) {
    return frame({events::FrameKind::kJava, text(type), text(method), text(file), line});
}

events::FrameId Dictionary::native_frame(std::string_view function, std::string_view library) {
    return frame({.kind = events::FrameKind::kNative, .method = text(function), .file = text(library)});
}

events::FrameId Dictionary::marker(std::string_view note) {
    return frame({.kind = events::FrameKind::kMarker, .method = define_text(note)});
}

events::StackId Dictionary::stack(std::span<const events::FrameId> innermost_first) {
    const size_t depth = depth_allowed(stacks_.size());
    if (innermost_first.size() <= depth) return define_stack(innermost_first);
    std::vector<events::FrameId> cut(innermost_first.begin(), innermost_first.begin() + static_cast<ptrdiff_t>(depth));
    cut.push_back(marker("[truncated]"));
    return define_stack(cut);
}

events::StackId Dictionary::define_stack(std::span<const events::FrameId> innermost_first) {
    events::StackId stack = 0;
    for (size_t depth = 0; depth < innermost_first.size(); depth++) {
        const events::FrameId frame = innermost_first[innermost_first.size() - 1 - depth];
        if (depth == path_.size() || path_[depth].first != frame) {
            path_.resize(depth);
            path_.emplace_back(frame, callee_of(stack, frame));
        }
        stack = path_[depth].second;
    }
    return stack;
}

events::StackId Dictionary::callee_of(events::StackId caller, events::FrameId frame) {
    const auto fresh = static_cast<events::StackId>(stacks_.size());
    if (const events::StackId next = caller + 1; next != fresh) {
        if (stacks_[next].caller == caller && stacks_[next].frame == frame) return next;
        const auto [branch, is_new] = branches_.try_emplace({caller, frame}, fresh);
        if (!is_new) return branch->second;
    }
    sink_.accept(stacks_.emplace_back(events::Stack{caller, frame}));
    return fresh;
}

events::ThreadId Dictionary::thread(uint64_t java_id, events::TextId name) {
    if (threads_.size() >= kMaxEntries && !threads_.contains({java_id, name})) java_id = 0;
    return intern(threads_, std::pair(java_id, name), [&] { sink_.accept(events::Thread{java_id, name}); });
}

OldNames Dictionary::renew() {
    OldNames old;
    const auto invert = [](auto& ids, auto& table, auto value_of) {
        table.resize(ids.size() + 1);
        for (const auto& [key, id] : std::exchange(ids, {})) table[id] = value_of(key);
    };
    invert(texts_, old.texts, std::identity());
    invert(frames_, old.frames, std::identity());
    old.stacks.assign(stacks_.begin(), stacks_.end());
    stacks_.resize(1);
    branches_ = decltype(branches_)();
    invert(threads_, old.threads, [](const auto& key) { return events::Thread{key.first, key.second}; });
    text_bytes_ = 0;
    path_.clear();
    return old;
}

}  // namespace heapsnoop::capture
