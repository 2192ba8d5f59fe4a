#include "hotspot/heap/frame_walker.h"

#include <algorithm>

#include "hotspot/compressed_stream.h"
#include "hotspot/method.h"

namespace heapsnoop::hotspot {
namespace {

constexpr Address kWord = sizeof(Address);
constexpr Address kLinkBytes = 2 * kWord;  // a frame ends with its caller's fp and pc

/// HotSpot stores some addresses in a frame, and all of them in a virtual thread's, as words from a nearby slot.
Address absolute(Address near, uint64_t stored) {
    constexpr uint64_t kFarthestWords = 1 << 24;
    return stored + kFarthestWords < 2 * kFarthestWords ? near + stored * kWord : stored;
}

FramePosition behind_link(const StackCopy& stack, Address link, Address sp) {
    return {sp, stack.return_address_at(link + kWord), absolute(link, stack.at(link)), link};
}

}  // namespace

OopMapLayout OopMapLayout::read(vmstructs::Lookup& in) {
    using enum vmstructs::Id;
    const auto value = [&](vmstructs::Id id) { return static_cast<uint32_t>(in[id]); };
    const OopMapLayout layout{value(kBlobOopMaps),
                              value(kOopMapBytes),
                              value(kOopMapTypeBits),
                              value(kOopMapOop),
                              value(kOopMapNarrowOop),
                              value(kOopMapCalleeSaved),
                              value(kOopMapDerived),
                              in.value<uint32_t>(kFirstStackSlot),
                              kFrameShape.pads_locals ? value(kConstMethodLocals) : 0};
    in.require(layout.type_bits <= 5 && layout.first_stack_slot >= 32 && layout.first_stack_slot <= 4096);
    return layout;
}

/// `locals` reaches down to the frame's link. A native method states no locals.
Address FrameWalker::find_padding(Address method, Range locals) const {
    if (!kFrameShape.pads_locals) return 0;
    const auto count = jvm_.at<uint16_t>(jvm_.at(method + code_.method.const_method) + maps_.method_locals);
    return count != 0 && locals.bytes() == (count + 1) * kWord ? locals.start : 0;
}

/// Each byte of a code heap's segment map says how many segments back to look for the start of its block.
Address FrameWalker::find_blob(Address pc) const {
    constexpr uint8_t kFree = 0xff;
    for (const hs_code_heap& heap : code_.walker.heaps) {
        if (pc < heap.low || pc >= heap.high) continue;
        const uint64_t shift = heap.segment_shift % 64;
        uint64_t segment = (pc - heap.low) >> shift;
        for (int hops = 0; hops < 512; hops++) {
            const uint8_t back = jvm_.get<uint8_t>(heap.segment_map + segment).value_or(kFree);
            if (back == kFree) break;
            if (back == 0) return heap.low + (segment << shift) + code_.walker.block_header_bytes;
            segment -= back;
        }
    }
    return 0;
}

const OopMap* FrameWalker::read_map(Address blob, Address pc) {
    struct Pair {
        uint32_t pc_offset, map_offset;
    };
    constexpr uint32_t kMaxItems = 1 << 16, kStackSlotBytes = 4, kMaxEntryBytes = 6;
    const Address code = code_.nmethod.data == NmethodLayout::Data::kInBlob
                             ? jvm_.at(blob + code_.nmethod.code_start)
                             : blob + jvm_.at<uint32_t>(blob + code_.nmethod.code_start);
    const Address set = jvm_.at(blob + maps_.blob_maps);
    const auto pairs = jvm_.array<Pair>(set + kWord, std::min(jvm_.at<uint32_t>(set), kMaxItems));
    const auto pair = std::ranges::find(pairs, pc - code, &Pair::pc_offset);
    if (pair == pairs.end()) return nullptr;

    const Address data = set + kWord + pairs.size() * sizeof(Pair);
    const auto count = jvm_.at<uint32_t>(data + pair->map_offset);
    const uint64_t first = pair->map_offset + uint64_t{maps_.map_bytes}, size = jvm_.at<uint32_t>(set + 4);
    if (count > kMaxItems || first > size) return nullptr;
    const auto bytes = jvm_.array<uint8_t>(data + first, std::min<uint64_t>(size - first, count * kMaxEntryBytes));
    CompressedStream stream(bytes, code_.major_version);
    OopMap map;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t value = stream.number();
        const uint32_t type = value & ((1U << maps_.type_bits) - 1), slot = value >> maps_.type_bits;
        if (type == maps_.callee_saved || type == maps_.derived) stream.number();
        if (type != maps_.oop && type != maps_.narrow_oop) continue;
        if (slot < maps_.first_stack_slot) {
            map.has_registers = true;
        } else {
            map.slots.push_back({(slot - maps_.first_stack_slot) * kStackSlotBytes, type == maps_.narrow_oop});
        }
    }
    return stream.overran() ? nullptr : &oop_maps_.emplace_back(std::move(map));
}

FrameWalker::CallSite FrameWalker::call_site(Address pc) {
    if (const auto known = call_sites_.find(pc); known != call_sites_.end()) return known->second;
    const hs_layout& layout = code_.walker;
    CallSite site{.blob = find_blob(pc)};
    if (site.blob == 0) return site;
    const auto words = jvm_.at<int32_t>(site.blob + layout.frame_size);
    site.frame_bytes = words > 0 && words < 1 << 20 ? words * kWord : 0;
    if (jvm_.at<uint16_t>(site.blob + layout.header_size) == layout.nmethod_bytes) {
        site.method = jvm_.at(site.blob + code_.nmethod.method);
        site.map = read_map(site.blob, pc);
        for (const uint32_t field : {layout.deopt_handler, layout.deopt_mh_handler}) {
            const Address handler = layout.deopt_is_offset != 0 ? site.blob + jvm_.at<uint32_t>(site.blob + field)
                                                                : jvm_.at(site.blob + field);
            if (site.map == nullptr && (pc == handler || pc == handler + kFrameShape.call_bytes)) {
                site.original_pc = jvm_.at<uint32_t>(site.blob + layout.orig_pc_offset);
            }
        }
    }
    return call_sites_[pc] = site;
}

std::optional<StackFrame> FrameWalker::pop(const StackCopy& stack, FramePosition& at) {
    const auto in_frame = [&](int word) { return stack.at(at.fp + word * kWord); };
    StackFrame frame{.position = at};
    if (is_interpreted(at.pc) || at.pc == code_.walker.call_stub_return) {
        if (at.fp <= at.sp || at.fp >= stack.end()) return std::nullopt;
    }
    if (is_interpreted(at.pc)) {
        // Its locals lie above its link, and the first of them among its caller's operands.
        const Address locals_end = absolute(at.fp, in_frame(kFrameShape.locals)) + kWord;
        if (locals_end < at.fp + kLinkBytes || locals_end > stack.end()) return std::nullopt;
        // During a call, what lies below its operands is the callee's, or stale.
        const uint64_t last_sp = in_frame(kFrameShape.last_sp);
        frame.slots = {std::clamp(last_sp != 0 ? absolute(at.fp, last_sp) : 0, at.sp, at.fp), locals_end};
        frame.is_interpreted = true;
        frame.method = in_frame(kFrameShape.method);
        frame.padding = find_padding(frame.method, {at.fp + kLinkBytes, locals_end});
        // On aarch64 an interpreted caller's sp leaves room for operands, and this frame may lie inside that room.
        at = behind_link(stack, at.fp, std::max(absolute(at.fp, in_frame(kFrameShape.caller_sp)), at.fp + kLinkBytes));
    } else if (at.pc == code_.walker.call_stub_return) {
        // Native code entered Java here, and kept the anchor of the Java frames beyond it.
        const Address wrapper = in_frame(kFrameShape.call_wrapper);
        if (wrapper <= at.fp || wrapper >= stack.end()) return std::nullopt;
        const auto [sp, pc, fp] = stack.at<std::array<Address, 3>>(wrapper + code_.walker.wrapper_anchor);
        frame.slots = {at.sp, at.sp};
        at = {sp, pc != 0 ? pc : stack.return_address_at(sp - kWord), fp};
        if (sp == 0) return frame;
    } else {
        CallSite site = call_site(at.pc);
        if (site.frame_bytes == 0 || at.sp + site.frame_bytes > stack.end()) return std::nullopt;
        if (site.original_pc != 0) site.map = call_site(stack.at(at.sp + site.original_pc)).map;
        frame = {at, {at.sp, at.sp + site.frame_bytes}, site.method, site.map};
        at = behind_link(stack, frame.slots.end - kLinkBytes, frame.slots.end);
    }
    return at.sp > frame.position.sp ? std::optional(frame) : std::nullopt;
}

/// The first return address at or past `from` behind which several frames follow. Its sp is 0 if there is none.
FramePosition FrameWalker::find_call(const StackCopy& stack, Address from) {
    constexpr int kFramesOfProof = 4;
    for (Address slot = from; slot < stack.end(); slot += kWord) {
        const FramePosition call = behind_link(stack, slot - kWord, slot + kWord);
        FramePosition at = call;
        int frames = 0;
        while (frames < kFramesOfProof && at.sp != 0 && pop(stack, at)) frames++;
        if (frames == kFramesOfProof || (frames > 0 && at.sp == 0)) return call;
    }
    return {};
}

void FrameWalker::walk(const StackCopy& stack, FramePosition top, std::vector<StackFrame>& frames) {
    if (top.pc == 0) top.pc = stack.return_address_at(top.sp - kWord);
    // A stretch that could not be followed reaches up to the slots of the frame behind it.
    bool is_after_gap = !frames.empty();
    for (FramePosition at = top; at.sp != 0 && at.sp < stack.end();) {
        const FramePosition here = at;
        if (const auto frame = pop(stack, at)) {
            if (is_after_gap) frames.back().slots.end = frame->slots.start;
            frames.push_back(*frame);
            is_after_gap = false;
        } else {
            at = find_call(stack, std::max(here.sp, stack.start));
            frames.push_back({here, {here.sp, at.sp != 0 ? at.sp : stack.end()}});
            is_after_gap = true;
        }
    }
}

void FrameWalker::walk_running(const StackCopy& stack, FramePosition registers, std::vector<StackFrame>& frames) {
    const FramePosition caller = find_call(stack, registers.sp);
    const Address method = is_interpreted(registers.pc) ? stack.at(registers.fp + kFrameShape.method * kWord)
                                                        : call_site(registers.pc).method;
    frames.push_back({registers, {registers.sp, caller.sp != 0 ? caller.sp : stack.end()}, method});
    if (caller.sp != 0) walk(stack, caller, frames);
}

const std::string& FrameWalker::method_name(Address method) {
    const auto [name, is_new] = names_.try_emplace(method, "?");
    ClassesByPool classes;
    if (const auto read = is_new ? Method::read(jvm_, code_, method, classes) : std::nullopt) {
        name->second = read->type + '.' + read->name;
    }
    return name->second;
}

}  // namespace heapsnoop::hotspot
