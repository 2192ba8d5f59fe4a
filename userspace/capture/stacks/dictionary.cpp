#include "capture/stacks/dictionary.h"

#include <functional>
#include <utility>

#include "events/markers.h"

namespace heapsnoop::capture {
namespace {

constexpr size_t kMaxTextBytes = 64 << 20;

// A full tree keeps a reserve for the sites that did not fill it, so that one parser does not cut everybody's stacks.
constexpr size_t kReserveNodes = 1 << 20;
constexpr size_t kModestSiteNodes = 1 << 14;

/// How many of its innermost frames a stack may keep once the tree has this many nodes.
size_t depth_allowed(size_t nodes) {
    constexpr size_t kMillion = 1 << 20;
    return nodes < 2 * kMillion   ? SIZE_MAX
           : nodes < 3 * kMillion ? events::kMostFramesInFullTree
           : nodes < 4 * kMillion ? 4
                                  : 0;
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
    if ((texts_.size() >= events::kMaxNames || text_bytes_ >= kMaxTextBytes) && !texts_.contains(value))
        value = events::kTooManyNames;
    return define_text(value);
}

events::TextId Dictionary::define_text(std::string_view value) {
    return intern(texts_, value, [&] {
        text_bytes_ += value.size();
        sink_.accept(events::Text{std::string(value)});
    });
}

events::FrameId Dictionary::frame(const events::Frame& frame) {
    if (frames_.size() >= events::kMaxNames && frame.kind != events::FrameKind::kMarker && !frames_.contains(frame))
        return marker(events::kTooManyNames);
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
    if (innermost_first.empty()) return 0;
    const events::FrameId site = innermost_first.front();
    if (site >= nodes_by_site_.size()) nodes_by_site_.resize(site + 1);
    const size_t nodes = stacks_.size(), depth = depth_allowed(nodes - reserve_used_);
    std::vector<events::FrameId> cut;
    if (!has_room_for(innermost_first, depth)) {
        cut.assign(innermost_first.begin(), innermost_first.begin() + static_cast<ptrdiff_t>(depth));
        cut.push_back(marker(events::kTruncated));
    }
    const events::StackId id = define_stack(cut.empty() ? innermost_first : cut);
    nodes_by_site_[site] += stacks_.size() - nodes;
    return id;
}

/// A stack stays whole if that takes no more nodes than cutting it might. Otherwise it can draw on the reserve.
bool Dictionary::has_room_for(std::span<const events::FrameId> innermost_first, size_t depth_allowed) {
    if (innermost_first.size() <= depth_allowed) return true;
    const size_t nodes = count_new_nodes(innermost_first);
    if (nodes <= depth_allowed) return true;
    if (nodes_by_site_[innermost_first.front()] > kModestSiteNodes || reserve_used_ + nodes > kReserveNodes)
        return false;
    reserve_used_ += nodes;
    return true;
}

size_t Dictionary::count_new_nodes(std::span<const events::FrameId> innermost_first) const {
    size_t left = innermost_first.size();
    for (events::StackId caller = 0; left > 0; left--) {
        const events::FrameId frame = innermost_first[left - 1];
        const events::StackId next = caller + 1;
        if (next < stacks_.size() && stacks_[next].caller == caller && stacks_[next].frame == frame) {
            caller = next;
        } else if (const auto branch = branches_.find({caller, frame}); branch != branches_.end()) {
            caller = branch->second;
        } else {
            break;
        }
    }
    return left;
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
    if (threads_.size() >= events::kMaxNames && !threads_.contains({java_id, name})) java_id = 0;
    return intern(threads_, std::pair(java_id, name), [&] { sink_.accept(events::Thread{java_id, name}); });
}

events::Names Dictionary::renew() {
    events::Names old;
    const auto invert = [](auto& ids, auto& table, auto value_of) {
        table.resize(ids.size() + 1);
        for (const auto& [key, id] : std::exchange(ids, {})) table[id] = value_of(key);
    };
    invert(texts_, old.texts, std::identity());
    invert(frames_, old.frames, std::identity());
    old.stacks.swap(stacks_);
    branches_ = decltype(branches_)();
    invert(threads_, old.threads, [](const auto& key) { return events::Thread{key.first, key.second}; });
    text_bytes_ = reserve_used_ = 0;
    nodes_by_site_ = std::vector<uint32_t>();
    path_.clear();
    return old;
}

}  // namespace heapsnoop::capture
