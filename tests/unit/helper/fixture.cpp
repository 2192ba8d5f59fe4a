#include "tests/unit/helper/fixture.h"

#include "jvmti-map/base/probes.h"
#include "jvmti-map/hotspot/layout.h"

hs_state heapsnoop_state;
volatile uint16_t heapsnoop_semaphore_alloc, heapsnoop_semaphore_off_heap_alloc;

void heapsnoop_probe_alloc(uint64_t, uint64_t, uint64_t, const char*, const char*, const hs_alloc* alloc) {
    for (; alloc != nullptr; alloc = reinterpret_cast<const hs_alloc*>(alloc->next)) helper::probes.sample(*alloc);
}
void heapsnoop_probe_off_heap_alloc(uint64_t, uint64_t, uint64_t, const char*, const char*, const hs_alloc* alloc) {
    heapsnoop_probe_alloc(0, 0, 0, nullptr, nullptr, alloc);
}
void heapsnoop_probe_frame(const hs_text*) {}
void heapsnoop_probe_pause() { helper::probes.pause(); }
void heapsnoop_probe_gc(const hs_gc* gc, uint64_t, uint64_t, const char*) { helper::probes.gc(*gc); }
void heapsnoop_probe_free(const hs_batch* batch, uint64_t, const hs_change*) { helper::probes.batch(*batch); }
void heapsnoop_probe_move(const hs_batch* batch, uint64_t, const hs_change*) { helper::probes.batch(*batch); }
void heapsnoop_probe_watch(const hs_batch* batch, uint64_t, const hs_change*) { helper::probes.batch(*batch); }
void heapsnoop_probe_off_heap_free(const hs_batch* batch, uint64_t, const hs_change*) { helper::probes.batch(*batch); }

helper::HelperTest::HelperTest() {
    probes = {};
    hotspot::layout = {};
    heapsnoop_semaphore_alloc = 0;
}
