#pragma once

#include <atomic>

#include "jvmti-map/hotspot/layout.h"

namespace helper {

/// The current thread's own HotSpot structure. What has not been confirmed of it reads as 0.
class JavaThread {
public:
    explicit JavaThread(JNIEnv* jni) : base_(reinterpret_cast<uintptr_t>(jni) - hotspot::layout.jni_offset) {}

    uintptr_t address() const { return base_; }
    uintptr_t tlab_start() const { return word(counters().tlab_start); }
    uintptr_t tlab_top() const { return word(counters().tlab_top); }
    uint64_t tlab_desired_bytes() const { return word(counters().tlab_desired_words) * sizeof(uintptr_t); }
    uint32_t tlab_refills_since_gc() const { return static_cast<uint32_t>(word(counters().tlab_refills)); }
    uint64_t allocated_bytes() const {
        return counters().allocated_bytes([this](uint32_t offset) {
            const uint64_t value = word(offset);
            std::atomic_thread_fence(
                std::memory_order_acquire);  // a retired TLAB shows only if the loads keep their order
            return value;
        });
    }

    /// The distance that the sampler has just drawn.
    uint64_t drawn_bytes() const { return counters().retired_bytes != 0 ? word(counters().draw()) : 0; }

    /// Leaves `stack_end` at 0 unless all from `sp` to there is this thread's stack, and so can be copied.
    void read_anchor(hs_alloc& alloc) const {
        const vmstructs::ThreadAnchor& anchor = hotspot::layout.thread_anchor;
        const uint64_t sp = word(anchor.sp), stack_end = word(anchor.stack_base);
        if (sp != 0 && (sp <= reinterpret_cast<uintptr_t>(&alloc) || sp >= stack_end)) return;
        alloc.sp = sp;
        alloc.pc = word(anchor.pc);
        alloc.fp = word(anchor.fp);
        alloc.stack_end = stack_end;
    }

private:
    static const vmstructs::ThreadCounters& counters() { return hotspot::layout.thread_counters; }

    /// No field is at offset 0, where the vtable is.
    uint64_t word(uint32_t offset) const { return offset != 0 ? hotspot::load<uint64_t>(base_ + offset) : 0; }

    uintptr_t base_;
};

}  // namespace helper
