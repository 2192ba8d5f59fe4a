#include "export/name_pool.h"

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "export/escaping.h"

namespace heapsnoop::exporting {

struct NamePool::Index {
    boost::unordered_flat_map<std::string, uint32_t> texts{{"", 0}};
    boost::unordered_flat_map<std::array<uint32_t, 5>, uint32_t> frames;
    boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, uint32_t> stacks;

    static uint32_t id_of(auto& ids, const auto& key, auto& definitions, const auto& definition, bool may_add) {
        if (const auto found = ids.find(key); found != ids.end()) return found->second;
        if (!may_add) return Importer::kAbsent;
        definitions.push_back(definition);
        return ids[key] = definitions.size() - 1;
    }
};

NamePool::NamePool() : index_(std::make_unique<Index>()) {}

NamePool::NamePool(const NamePool& other)
    : names_(other.names_), index_(std::make_unique<Index>(*other.index_)), size_bytes_(other.size_bytes_) {}

NamePool::~NamePool() = default;

events::TextId NamePool::intern(const std::string& text, bool may_add) {
    const size_t count = names_.texts.size();
    const uint32_t id = Index::id_of(index_->texts, text, names_.texts, text, may_add);
    if (id == count) size_bytes_ += 128 + 2 * text.size();
    return id;
}

events::FrameId NamePool::intern(const events::Frame& frame, bool may_add) {
    const size_t count = names_.frames.size();
    const std::array key{static_cast<uint32_t>(frame.kind), frame.type, frame.method, frame.file, frame.line};
    const uint32_t id = Index::id_of(index_->frames, key, names_.frames, frame, may_add);
    if (id == count) size_bytes_ += 80;
    return id;
}

events::StackId NamePool::intern(const events::Stack& stack, bool may_add) {
    const size_t count = names_.stacks.size();
    const std::pair key{stack.caller, stack.frame};
    const uint32_t id = Index::id_of(index_->stacks, key, names_.stacks, stack, may_add);
    if (id == count) size_bytes_ += 32;
    return id;
}

events::StackId NamePool::marker(std::string_view note) {
    const events::Frame frame{.kind = events::FrameKind::kMarker, .method = intern(std::string(note), true)};
    return intern(events::Stack{0, intern(frame, true)}, true);
}

NamePool::Importer::Importer(NamePool& pool, const analysis::Names& source)
    : pool_(pool),
      source_(source),
      texts_(source.texts.size()),
      frames_(source.frames.size()),
      stacks_(source.stacks.size()) {
    depths_.reserve(source.stacks.size());
    for (const events::Stack& stack : source.stacks) depths_.push_back(depths_.empty() ? 0 : depths_[stack.caller] + 1);
}

events::TextId NamePool::Importer::text(events::TextId id) {
    if (texts_[id] == 0 || (may_add && texts_[id] == kAbsent)) {
        texts_[id] = pool_.intern(bounded_text(source_.texts[id], kMaxTextBytes), may_add);
    }
    return texts_[id];
}

events::FrameId NamePool::Importer::frame(events::FrameId id) {
    if (frames_[id] == 0 || (may_add && frames_[id] == kAbsent)) {
        const events::Frame& from = source_.frames[id];
        const events::Frame copy{from.kind, text(from.type), text(from.method), text(from.file), from.line};
        frames_[id] = pool_.intern(copy, may_add);
    }
    return frames_[id];
}

events::StackId NamePool::Importer::call(events::StackId caller, events::FrameId frame) {
    return pool_.intern(events::Stack{caller, this->frame(frame)}, may_add);
}

events::StackId NamePool::Importer::stack(events::StackId id) {
    const bool is_cut = depths_[id] > kMaxFrames;
    path_.clear();
    for (; id != 0 && (is_cut ? path_.size() < kMaxFrames - 1 : stacks_[id] == 0); id = source_.stacks[id].caller) {
        path_.push_back(id);
    }
    events::StackId copy = is_cut ? pool_.marker("[truncated]") : stacks_[id];
    while (!path_.empty() && copy != kAbsent) {
        copy = call(copy, source_.stacks[path_.back()].frame);
        if (!is_cut && copy != kAbsent) stacks_[path_.back()] = copy;
        path_.pop_back();
    }
    return copy;
}

}  // namespace heapsnoop::exporting
