// The USDT probes, as docs/probes.md describes them.
#pragma once

#include <cstdint>

#include "bpf/protocol.h"

extern "C" {

void heapsnoop_probe_alloc(uint64_t id, uint64_t size_bytes, uint64_t weight_bytes, const char* type,
                           const char* thread_name, const hs_alloc* alloc);
void heapsnoop_probe_frame(const hs_text* frame);
void heapsnoop_probe_pause();
void heapsnoop_probe_gc(const hs_gc* gc, uint64_t kind, uint64_t pause_ns, const char* cause);
void heapsnoop_probe_free(const hs_batch* batch, uint64_t count, const hs_change* changes);
void heapsnoop_probe_move(const hs_batch* batch, uint64_t count, const hs_change* changes);
void heapsnoop_probe_watch(const hs_batch* batch, uint64_t count, const hs_change* changes);
decltype(heapsnoop_probe_alloc) heapsnoop_probe_off_heap_alloc;
decltype(heapsnoop_probe_free) heapsnoop_probe_off_heap_free;
void heapsnoop_probe_off_heap_total(const hs_gc* total, int64_t net_bytes);

extern volatile uint16_t heapsnoop_semaphore_alloc, heapsnoop_semaphore_pause, heapsnoop_semaphore_gc,
    heapsnoop_semaphore_free, heapsnoop_semaphore_move, heapsnoop_semaphore_watch, heapsnoop_semaphore_off_heap_alloc;
}

namespace helper {

inline void fire_sample(const hs_alloc& first) {
    const auto probe = HS_IS_OFF_HEAP(first.object.space) ? heapsnoop_probe_off_heap_alloc : heapsnoop_probe_alloc;
    probe(first.object.id, first.object.size_bytes, first.object.weight_bytes,
          reinterpret_cast<const char*>(first.type.address), reinterpret_cast<const char*>(first.thread_name.address),
          &first);
}

}  // namespace helper
