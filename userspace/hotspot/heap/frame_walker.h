#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <deque>

#include "hotspot/cached_memory.h"
#include "hotspot/code_layout.h"
#include "hotspot/frame_shape.h"
#include "hotspot/heap/root_layout.h"

namespace heapsnoop::hotspot {

/// A copy of a thread's stack, or of the frames of a virtual thread that is not running.
struct StackCopy {
    Address start = 0;
    std::span<const std::byte> bytes;

    Address end() const { return start + bytes.size(); }

    /// 0 outside the copy.
    template <typename T = uint64_t>
    T at(Address address) const {
        T value{};
        if (address >= start && address <= end() && end() - address >= sizeof value) {
            std::memcpy(&value, &bytes[address - start], sizeof value);
        }
        return value;
    }

    Address return_address_at(Address address) const { return without_signature(at(address)); }
};

/// Which slots of a compiled frame hold references at one call.
struct OopMap {
    struct Slot {
        uint32_t offset;  // from the frame's sp
        bool is_narrow;
    };
    std::vector<Slot> slots;
    bool has_registers = false;
};

struct StackFrame {
    FramePosition position;
    Range slots;
    Address method = 0;           // 0 if unknown. Of compiled code, the one that the others were inlined into.
    const OopMap* map = nullptr;  // without one, any slot may be a reference
    bool is_interpreted = false;  // and so has no compressed references
    Address padding = 0;          // a slot that the frame never wrote
};

struct OopMapLayout {
    uint32_t blob_maps, map_bytes, type_bits, oop, narrow_oop, callee_saved, derived, first_stack_slot;
    uint32_t method_locals;  // for interpreted frames, which have no map

    static OopMapLayout read(vmstructs::Lookup& in);
};

/// Splits copies of stacks into frames, whatever instruction their threads were stopped at. It reads the code cache of
/// the JVM, which runs again by then; a stretch that it cannot follow becomes one frame with no map.
class FrameWalker {
public:
    /// `jvm` must outlive this.
    FrameWalker(const Memory& jvm, const CodeLayout& code, const OopMapLayout& maps)
        : jvm_(jvm, 256 << 20), code_(code), maps_(maps) {}

    /// From a frame that is at a call; if its pc is 0, that is on the stack. Innermost first, after any that `frames`
    /// has.
    void walk(const StackCopy& stack, FramePosition top, std::vector<StackFrame>& frames);
    /// From the registers of a thread that was running Java code.
    void walk_running(const StackCopy& stack, FramePosition registers, std::vector<StackFrame>& frames);

    /// "app.Job.run", or "?".
    const std::string& method_name(Address method);

private:
    struct CallSite {
        Address blob = 0, method = 0;
        uint32_t frame_bytes = 0;
        uint32_t original_pc = 0;  // in a deoptimized frame, the offset of the real return address
        const OopMap* map = nullptr;
    };

    bool is_interpreted(Address pc) const {
        return pc >= code_.walker.interpreter_low && pc < code_.walker.interpreter_high;
    }
    Address find_padding(Address method, Range locals) const;
    Address find_blob(Address pc) const;
    CallSite call_site(Address pc);
    const OopMap* read_map(Address blob, Address pc);
    /// Moves `at` to the caller, or leaves its sp 0 after the last frame.
    std::optional<StackFrame> pop(const StackCopy& stack, FramePosition& at);
    FramePosition find_call(const StackCopy& stack, Address from);

    CachedMemory jvm_;
    CodeLayout code_;
    OopMapLayout maps_;
    boost::unordered_flat_map<Address, CallSite> call_sites_;
    std::deque<OopMap> oop_maps_;
    std::unordered_map<Address, std::string> names_;
};

}  // namespace heapsnoop::hotspot
