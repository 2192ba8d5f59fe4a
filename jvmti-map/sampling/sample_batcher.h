// Fires the probes for samples. Entering the kernel on cold caches costs more than all else in a sample, so samples
// that come close together wait here, with copies of their stacks, and enter it together. A later sample's thread sends
// them, or the start of a pause, or the helper's thread, which does so before each report and at least four times a
// second.
//
// A sample does not wait:
// - if its stack is over 16 KiB, or 32 KiB with native frames;
// - if it would be missed should the JVM be killed (`may_be_lost`);
// - on a virtual thread with frames in the heap, or while another tracer is on their USDT probes;
// - on a thread that the JVM does not know, or whose stack libc has laid out in an unknown way;
// - during a pause, or while another thread is adding one;
// - if classes were unloaded in the last ten seconds, or before JDK 20 if anything was compiled since the last sample.
#pragma once

#include <array>
#include <atomic>

#include "jvmti-map/base/common.h"
#include "jvmti-map/base/pause_counters.h"
#include "jvmti-map/sampling/thread_stacks.h"

namespace helper {

class SampleBatcher {
public:
    static constexpr size_t kMaxSampleBytes = 16 << 10;  // beyond this the copy costs what it saves
    struct alignas(64) Buffer {
        char bytes[8 * kMaxSampleBytes];
    };

    explicit constexpr SampleBatcher(Buffer& buffer) : buffer_(buffer), free_(buffer.bytes) {}

    /// Before the first sample.
    void set_stacks(ThreadStacks stacks) { stacks_ = stacks; }

    /// Fires the probe for the sample and all that wait, or leaves a copy of it waiting. Never blocks.
    /// Only on a Java thread. Off the heap, `like_samples` is how many its size class has had lately, with this one.
    void post(const hs_alloc& alloc, const PauseCounters& pauses, uint64_t like_samples = 0);

    /// For the helper's thread: once this returns, the probe has fired for every sample that was posted before.
    void flush(const PauseCounters& pauses);

    /// For the start of a pause, since a copy of a stack means nothing once its code has been unloaded. Returns true if
    /// it has stopped after 1 ms, and left the rest to the helper's thread, which runs beside the pause. If another
    /// thread is posting, that one flushes.
    bool flush_in_pause(const PauseCounters& pauses, uint64_t (*clock_ns)() = now_ns);

private:
    void count_fired(uint32_t count);
    HS_RARE void drop_stacks();
    void touch_waiting() const;
    void prefetch_next_copy(const char* start, size_t last_bytes) const;
    void fire_waiting(const PauseCounters& pauses);
    void fire_some();
    bool try_fire_all(const PauseCounters& pauses);
    uintptr_t keep(uintptr_t address, size_t bytes);
    bool unloads_classes(const hs_object& object);
    bool has_compiled(const hs_alloc& alloc);
    bool may_be_lost(const hs_object& object, uint64_t like_samples) const;
    bool add(const hs_alloc& alloc);

    std::atomic<uint64_t> added_count_, fired_count_;
    std::atomic<bool> busy_;
    ThreadStacks stacks_;

    // These belong to the thread that has set `busy_`.
    bool overdue_ = false;  // the start of a pause had no time for those that wait
    uint32_t waiting_ = 0;
    Buffer& buffer_;
    char* free_;
    hs_alloc *oldest_ = nullptr, *last_ = nullptr;
    uint64_t fired_ns_ = 0, compiles_ = 0;
    uint64_t class_epoch_ = 0, unloading_until_ns_ = 0;
    uint64_t overdue_code_epoch_ = 0;
    std::array<uint8_t, 64> waiting_blocks_{};  // off the heap, for each power of two of sizes
};

}  // namespace helper
