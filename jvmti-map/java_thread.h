#pragma once

#include "jvmti-map/common.h"

namespace helper {

/// The current thread's own HotSpot structure. Where its layout is unknown, everything reads as 0.
class JavaThread {
public:
    static void init(JNIEnv* jni);

    explicit JavaThread(JNIEnv* jni) : base_(reinterpret_cast<uintptr_t>(jni) - layout.env) {}

    uintptr_t tlab_start() const { return word(layout.tlab_start); }
    uintptr_t tlab_top() const { return word(layout.tlab_top); }
    uint64_t tlab_desired_bytes() const { return word(layout.tlab_desired_words) * sizeof(uintptr_t); }
    uint32_t tlab_refills_since_gc() const { return static_cast<uint32_t>(word(layout.tlab_refills)); }
    uint64_t allocated_bytes() const { return word(layout.allocated_bytes) + (tlab_top() - tlab_start()); }

    /// The distance that the sampler has just drawn, before JDK 25. It is not exported, and follows the counter.
    uint64_t drawn_bytes() const { return word(layout.allocated_bytes + sizeof(uint64_t)); }

    /// Makes the next event of every thread due at once. It writes to the JVM, and only a pause keeps the list still.
    static void clear_all_draws();

    void read_anchor(hs_alloc& alloc) const {
        alloc.sp = word(layout.last_sp);
        alloc.pc = word(layout.last_pc);
        alloc.fp = word(layout.last_fp);
        alloc.stack_end = word(layout.stack_base);
    }

private:
    struct Layout {
        bool known;
        uint32_t env, tlab_start, tlab_top, tlab_desired_words, tlab_refills, allocated_bytes;
        uint32_t last_sp, last_pc, last_fp, stack_base;
    };
    static inline Layout layout;

    uint64_t word(uint32_t offset) const { return layout.known ? load<uint64_t>(base_ + offset) : 0; }

    uintptr_t base_;
};

}  // namespace helper
