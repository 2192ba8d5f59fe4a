#include "retention/graph/locals.h"

#include <ranges>

namespace heapsnoop::retention {

Locals::Locals(const HeapReader& heap, Links& links, hotspot::FrameWalker* walker)
    : heap_(heap), links_(links), walker_(walker) {
    if (const hotspot::JavaClass* chunk = heap.snapshot().classes.boot_class("jdk.internal.vm.StackChunk")) {
        chunk_sp_ = chunk->offset_of("sp");
        chunk_pc_ = chunk->offset_of("pc");
        chunk_flags_ = chunk->offset_of("flags");
    }
}

LinkId Locals::local_link(Address method, const std::string& thread) {
    return links_.intern({events::Via::kLocal, "", walker_ != nullptr ? walker_->method_name(method) : "?", thread});
}

void Locals::find_frames(const hotspot::StackCopy& stack, hotspot::FramePosition top, bool is_running) {
    frames_.clear();
    if (walker_ == nullptr) {
        frames_.push_back({top, {top.sp, stack.end()}});
    } else if (is_running) {
        walker_->walk_running(stack, top, frames_);
    } else {
        walker_->walk(stack, top, frames_);
    }
    // A stub, and code that has yet to build its frame, work for their caller.
    for (size_t i = frames_.size(); i > 1; i--) {
        if (frames_[i - 2].method == 0) frames_[i - 2].method = frames_[i - 1].method;
    }
}

void Locals::add_guess(const Stack& stack, uint64_t value, bool may_be_narrow, LinkId link,
                       std::vector<Local>& locals) const {
    const References& references = heap_.references();
    const auto add = [&](Address address) {
        if (!heap_.from(address).empty()) locals.push_back({address, link, true});
    };
    const Address wide = references.on_stack(value, stack.colour);
    // Generational ZGC corrects a thread's frames some time after it starts to move objects.
    add(heap_.from(wide).empty() ? references.moved(wide) : wide);
    if (!may_be_narrow) return;
    add(references.narrow(value));
    add(references.narrow(value >> 32));
}

void Locals::add_of_frames(const Stack& stack, std::vector<Local>& locals) const {
    for (const hotspot::StackFrame& frame : std::views::reverse(frames_)) {
        const LinkId link = stack.link_of(frame.method);
        if (frame.map == nullptr) {
            // The arguments of an interpreted callee lie in both frames.
            for (Address at = std::max(frame.slots.start, stack.copy.start); at < frame.slots.end; at += sizeof at) {
                if (at != frame.padding) add_guess(stack, stack.copy.at(at), !frame.is_interpreted, link, locals);
            }
            continue;
        }
        for (const auto [offset, is_narrow] : frame.map->slots) {
            const Address at = frame.position.sp + offset;
            if (is_narrow) {
                locals.push_back({heap_.references().narrow(stack.copy.at<uint32_t>(at)), link, false});
            } else {
                add_guess(stack, stack.copy.at(at), false, link, locals);
            }
        }
        // Across a call only the frame pointer's register is kept. At a safepoint, the stub's frame has them all.
        if (frame.map->has_registers) add_guess(stack, stack.copy.at(frame.position.link), true, link, locals);
    }
}

void Locals::add_of_thread(const StoppedThread& thread, const std::string& name, std::vector<Local>& locals) {
    const std::span<const std::byte> bytes = heap_.snapshot().outside.from(thread.used_stack.start);
    const Stack stack{{thread.used_stack.start, bytes.first(std::min(bytes.size(), thread.used_stack.bytes()))},
                      0,
                      [&](Address method) { return local_link(method, name); }};
    if (stack.copy.bytes.empty()) return;
    const bool is_running = thread.anchor.sp == 0;
    find_frames(stack.copy, is_running ? thread.running : thread.anchor, is_running);
    // The compilers and some other threads run no Java code, and their stacks are full of stale addresses.
    if (is_running && walker_ != nullptr && frames_.size() == 1) frames_.clear();
    add_of_frames(stack, locals);

    const LinkId innermost = stack.link_of(frames_.empty() ? 0 : frames_.front().method);
    for (const uint64_t value : thread.jni_locals) add_guess(stack, value, false, innermost, locals);
    if (frames_.empty()) return;
    for (const uint64_t value : thread.registers) add_guess(stack, value, true, innermost, locals);
}

void Locals::add_of_chunk(const Object& chunk, std::vector<Local>& locals) {
    constexpr uint8_t kHasBitmap = 1 << 4;
    const uint64_t first = heap_.type(chunk.type).fixed_bytes;
    const uint64_t bytes = std::min(heap_.stack_words(chunk) * sizeof(Address), chunk.bytes - first);
    const uint64_t top = uint64_t{HeapReader::field<uint32_t>(chunk, chunk_sp_)} * sizeof(Address);
    if (top >= bytes) return;
    // What follows the frames is a bitmap of their references once a collector has seen them, and ZGC's colour.
    const uint64_t gc_data = first + bytes;
    const Stack stack{{chunk.address + first, {chunk.data + first, bytes}},
                      HeapReader::field<uint64_t>(chunk, gc_data),
                      [&](Address method) {
                          const auto [link, is_new] = chunk_links_.try_emplace(method);
                          return is_new ? link->second = local_link(method, "") : link->second;
                      }};
    const Address sp = stack.copy.start + top, link = sp - 2 * sizeof(Address);
    const Address fp = link + stack.copy.at(link) * sizeof(Address);
    find_frames(stack.copy, {sp, chunk_pc_ != 0 ? HeapReader::field<Address>(chunk, chunk_pc_) : 0, fp, link}, false);
    if (chunk_flags_ == 0 || (HeapReader::field<uint8_t>(chunk, chunk_flags_) & kHasBitmap) == 0) {
        add_of_frames(stack, locals);
        return;
    }

    const uint64_t step = heap_.snapshot().layout.reference_bytes();
    const uint64_t lowest = top - std::min<uint64_t>(top, 2 * sizeof(Address));
    size_t frame = frames_.size();
    for (uint64_t slot = bytes / step; slot-- > lowest / step;) {
        if ((HeapReader::field<uint8_t>(chunk, gc_data + slot / 8) >> slot % 8 & 1) == 0) continue;
        while (frame > 1 && stack.copy.start + slot * step < frames_[frame - 1].slots.start) frame--;
        locals.push_back({heap_.reference(chunk, first + slot * step),
                          stack.link_of(frame != 0 ? frames_[frame - 1].method : 0), false});
    }
}

}  // namespace heapsnoop::retention
