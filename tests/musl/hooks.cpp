// The helper's hooks for malloc, with a stand-in for the JVM and for the probes.
#include <utility>

#include "jvmti-map/allocation.h"
#include "jvmti-map/instances.h"
#include "jvmti-map/off_heap_setup.h"

namespace {

uint64_t sizes[64];
size_t sample_count;

}  // namespace

void helper::allocation::read_epochs(hs_alloc& /*alloc*/) {}

volatile uint16_t heapsnoop_semaphore_alloc, heapsnoop_semaphore_off_heap_alloc;
void heapsnoop_probe_off_heap_alloc(uint64_t, uint64_t size_bytes, uint64_t, const char*, const char*,
                                    const hs_alloc*) {
    sizes[sample_count++ % std::size(sizes)] = size_bytes;
}
void heapsnoop_probe_off_heap_free(const hs_batch*, uint64_t, const hs_change*) {}
void heapsnoop_probe_off_heap_total(const hs_gc*, int64_t) {}
void heapsnoop_probe_alloc(uint64_t, uint64_t, uint64_t, const char*, const char*, const hs_alloc*) {}
void heapsnoop_probe_pause() {}
void heapsnoop_probe_free(const hs_batch*, uint64_t, const hs_change*) {}
void heapsnoop_probe_move(const hs_batch*, uint64_t, const hs_change*) {}
void heapsnoop_probe_watch(const hs_batch*, uint64_t, const hs_change*) {}

extern "C" {

/// Samples every block, or stops. The object that holds `in_jvm` plays libjvm's part.
JNIEXPORT int redirect(void* in_jvm, int is_on) {
    static JNIInvokeInterface_ invocation{.GetEnv = [](JavaVM*, void**, jint) -> jint { return JNI_EDETACHED; }};
    static JavaVM java_vm{&invocation};
    static JNINativeInterface_ natives{.GetJavaVM = [](JNIEnv*, JavaVM** found) -> jint {
        *found = &java_vm;
        return JNI_OK;
    }};
    static jvmtiInterface_1_ tool;
    static jvmtiEnv environment{&tool};
    tool.GetPhase = reinterpret_cast<decltype(tool.GetPhase)>(in_jvm);
    helper::jvmti = &environment;
    JNIEnv jni{&natives};
    const uint32_t interval_bytes = is_on != 0 ? HS_EVERY_OBJECT : 0;
    return helper::off_heap::prepare_hooks(&jni) && helper::tables.off_heap.configure({interval_bytes, 1000}) ? 1 : 0;
}

/// How many since the last call had that size.
JNIEXPORT long take_samples(long size_bytes) {
    return std::count(sizes, sizes + std::exchange(sample_count, 0), static_cast<uint64_t>(size_bytes));
}

JNIEXPORT long live_blocks() {
    helper::off_heap::Tracker& tracker = helper::tables.off_heap;
    tracker.report(helper::instances.reporter);
    return tracker.mallocs.size() + tracker.mappings.size();
}
}
