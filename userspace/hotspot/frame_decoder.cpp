#include "hotspot/frame_decoder.h"

#include <algorithm>

#include "hotspot/nmethod.h"

namespace heapsnoop::hotspot {
namespace {

constexpr size_t kMaxMethodsBytes = 4 << 20;
constexpr size_t kMaxClasses = 1 << 15;

size_t name_hash(const Method& method) { return std::hash<std::string>()(method.type); }

}  // namespace

void FrameDecoder::forget_methods() {
    methods_.clear();
    classes_.clear();
    methods_bytes_ = 0;
}

std::vector<FrameDecoder::Location> FrameDecoder::decode(const hs_frame& frame, uint64_t class_epoch) {
    if (class_epoch != methods_epoch_ || methods_bytes_ > kMaxMethodsBytes) forget_methods();
    if (class_name_hashes_.size() > kMaxClasses) class_name_hashes_.clear();
    methods_epoch_ = class_epoch;

    const bool compiled = (frame.detail & HS_COMPILED) != 0;
    std::vector<Location> locations =
        compiled ? decode_compiled(frame.where, frame.where - static_cast<uint32_t>(frame.detail),
                                   static_cast<uint32_t>((frame.detail & ~HS_COMPILED) >> 32))
                 : decode_interpreted(frame.where, frame.detail);
    if (locations.empty()) forget_methods();
    for (const Location& location : locations)
        class_name_hashes_[location.method->holder] = name_hash(*location.method);
    return locations;
}

std::vector<FrameDecoder::Location> FrameDecoder::decode_interpreted(Address address, Address bytecode) {
    const bool vouched_for = methods_.contains(address);
    std::shared_ptr<const Method> method = method_at(address);
    if (method && !vouched_for && classes_unloaded_since()) {
        // Another class may have taken the place of one that is remembered.
        methods_.erase(address);
        classes_.clear();
        method = method_at(address);
        const auto known = method ? class_name_hashes_.find(method->holder) : class_name_hashes_.end();
        if (known == class_name_hashes_.end() || known->second != name_hash(*method)) return {};
    }
    if (!method) return {};
    const uint64_t bci = method->code_bytes != 0 ? bytecode - method->bytecodes : 0;
    if (bci > method->code_bytes) return {};
    const uint32_t line = method->line_at(static_cast<uint32_t>(bci));
    return {{std::move(method), line}};
}

std::vector<FrameDecoder::Location> FrameDecoder::decode_compiled(Address pc, Address blob, uint32_t compile_id) {
    std::vector<Location> locations;
    for (const Scope& scope : read_scopes(memory_, layout_, blob, compile_id, pc)) {
        std::shared_ptr<const Method> method = method_at(scope.method);
        if (!method) return {};
        const uint32_t line = method->line_at(scope.bci);
        locations.push_back({std::move(method), line});
    }
    if (!is_loaded(memory_, layout_.nmethod, blob, compile_id)) return {};
    return locations;
}

std::shared_ptr<const Method> FrameDecoder::method_at(Address address) {
    if (const auto known = methods_.find(address); known != methods_.end()) return known->second;
    std::optional<Method> method = Method::read(memory_, layout_, address, classes_);
    if (!method || methods_bytes_ > 2 * kMaxMethodsBytes) return nullptr;
    methods_bytes_ += sizeof(Method) + method->type.size() + method->name.size() + method->file.size() +
                      method->lines.capacity() * sizeof(Method::Line);
    return methods_[address] = std::make_shared<const Method>(std::move(*method));
}

bool FrameDecoder::may_sweep_eagerly() const {
    // A code heap is committed from its start as it fills, and cannot be read beyond that.
    return layout_.walker.has_sweeper != 0 &&
           std::ranges::any_of(layout_.walker.heaps, [this](const hs_code_heap& heap) {
               return heap.high > heap.low &&
                      memory_.get<uint8_t>(heap.low + (heap.high - heap.low) / 5 * 4).has_value();
           });
}

bool FrameDecoder::classes_unloaded_since() const {
    const auto now = memory_.get<uint64_t>(epoch_.address);
    return !now || *now - methods_epoch_ > epoch_.slack;
}

}  // namespace heapsnoop::hotspot
