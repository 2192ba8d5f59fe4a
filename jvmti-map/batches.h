// Fires the probes that tell what became of watched objects. Only the helper's thread does, after their births.
#pragma once

#include "jvmti-map/outbox.h"
#include "jvmti-map/probes.h"

namespace helper {

inline uint32_t next_sequence;

inline void announce(hs_gc gc) {
    outbox::flush();
    gc.sequence = next_sequence++;
    heapsnoop_probe_gc(&gc, gc.kind, gc.pause_ns, gc.cause);
}

/// Gathers changes of one kind, and fires their probe when it is full or destroyed.
class Batch {
public:
    explicit Batch(hs_batch_kind kind) : batch_{.header = {.kind = static_cast<uint16_t>(kind)}} {}
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() { flush(); }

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
        outbox::flush();
        hs_batch_header& header = batch_.header;
        header.sequence = next_sequence++;
        const auto probe = header.kind == HS_BATCH_FREE   ? heapsnoop_probe_free
                           : header.kind == HS_BATCH_MOVE ? heapsnoop_probe_move
                                                          : heapsnoop_probe_watch;
        probe(&batch_, header.count, batch_.changes);
        header = {.kind = header.kind};
    }

    hs_batch batch_;
};

}  // namespace helper
