// Fires the probes that tell what became of watched objects. Only the helper's thread does, after their births.
#pragma once

#include "jvmti-map/base/probes.h"
#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/sampling/sample_batcher.h"

namespace helper {

class ChangeReporter {
public:
    constexpr ChangeReporter(SampleBatcher& samples, const PauseCounters& pauses)
        : samples_(samples), pauses_(pauses) {}

    void report(hs_gc gc) {
        gc.sequence = take_sequence();
        if (gc.kind != HS_GC_PAUSE) gc.heap_used_bytes = heap::publish_usage();
        heapsnoop_probe_gc(&gc, gc.kind, gc.pause_ns, gc.cause);
    }

    void report_off_heap_total(hs_gc total) {
        total.sequence = take_sequence();
        heapsnoop_probe_off_heap_total(&total, static_cast<int64_t>(total.heap_used_bytes));
    }

    void report(hs_batch& batch) {
        batch.header.sequence = take_sequence();
        const auto probe = batch.header.kind == HS_BATCH_FREE            ? heapsnoop_probe_free
                           : batch.header.kind == HS_BATCH_MOVE          ? heapsnoop_probe_move
                           : batch.header.kind >= HS_BATCH_OFF_HEAP_FREE ? heapsnoop_probe_off_heap_free
                                                                         : heapsnoop_probe_watch;
        probe(&batch, batch.header.count, batch.changes);
    }

    /// Leaves a gap in the sequence, at which consumers ask for a list of the watched set.
    void report_loss() { next_sequence_++; }
    uint32_t next_sequence() const { return next_sequence_; }

private:
    uint32_t take_sequence() {
        samples_.flush(pauses_);
        return next_sequence_++;
    }

    SampleBatcher& samples_;
    const PauseCounters& pauses_;
    uint32_t next_sequence_ = 0;
};

/// Gathers changes of one kind, and fires their probe when it is full or destroyed.
class ChangeBatch {
public:
    ChangeBatch(ChangeReporter& reporter, hs_batch_kind kind)
        : reporter_(reporter), batch_{.header = {.kind = static_cast<uint16_t>(kind)}} {}
    ChangeBatch(const ChangeBatch&) = delete;
    ChangeBatch& operator=(const ChangeBatch&) = delete;
    ~ChangeBatch() { flush(); }

    void add(const hs_change& change) {
        batch_.changes[batch_.header.count++] = change;
        if (batch_.header.count == HS_BATCH_CHANGES) fire();
    }
    void flush() {
        if (batch_.header.count != 0) fire();
    }
    void open_list() {
        batch_.header.first = 1;
        fire();
    }
    void close_list() {
        batch_.header.last = 1;
        fire();
    }

private:
    void fire() {
        reporter_.report(batch_);
        batch_.header = {.kind = batch_.header.kind};
    }

    ChangeReporter& reporter_;
    hs_batch batch_;
};

}  // namespace helper
