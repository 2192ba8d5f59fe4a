#include "capture/dictionary.h"

namespace heapsnoop::capture {
namespace {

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
    return intern(texts_, value, [&] { sink_.accept(events::Text{std::string(value)}); });
}

events::FrameId Dictionary::frame(const events::Frame& frame) {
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
    return frame({.kind = events::FrameKind::kMarker, .method = text(note)});
}

events::StackId Dictionary::stack(std::span<const events::FrameId> innermost_first) {
    events::StackId stack = 0;
    for (size_t depth = 0; depth < innermost_first.size(); depth++) {
        const events::FrameId frame = innermost_first[innermost_first.size() - 1 - depth];
        if (depth == path_.size() || path_[depth].first != frame) {
            path_.resize(depth);
            path_.emplace_back(frame, intern(stacks_, std::pair(stack, frame), [&] {
                                   sink_.accept(events::Stack{stack, frame});
                               }));
        }
        stack = path_[depth].second;
    }
    return stack;
}

events::ThreadId Dictionary::thread(uint64_t java_id, events::TextId name) {
    return intern(threads_, std::pair(java_id, name), [&] { sink_.accept(events::Thread{java_id, name}); });
}

}  // namespace heapsnoop::capture
