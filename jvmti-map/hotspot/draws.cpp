#include "jvmti-map/hotspot/draws.h"

#include "jvmti-map/hotspot/java_thread.h"

namespace helper::hotspot {
namespace {

struct OwnMemory {
    bool read(uint64_t address, std::span<std::byte> out) const {
        memcpy(out.data(), reinterpret_cast<const void*>(address), out.size());
        return true;
    }
};

/// Allocates until the draw is, or is not, that of an interval of 0, which is 1 in JDK 11 and 0 later. An event can be
/// a whole TLAB and the longest draw away.
bool allocate_until(JNIEnv* jni, bool is_zero) {
    constexpr jsize kArrayBytes = 1024;
    constexpr uint64_t kLongestDrawBytes = 19 * HS_DEFAULT_INTERVAL_BYTES;
    const JavaThread thread(jni);
    const uint64_t limit_bytes = is_zero ? 8 * kLongestDrawBytes : 16 * kArrayBytes;
    uintptr_t old_tlab = is_zero ? thread.tlab_start() : 0, top = thread.tlab_top();
    for (uint64_t bytes = 0; bytes < limit_bytes; bytes += old_tlab == 0 ? kArrayBytes : 0) {
        const JniScope scope(jni);
        if (jni->NewByteArray(kArrayBytes) == nullptr) break;
        if ((thread.drawn_bytes() <= 1) == is_zero) return true;
        if (thread.tlab_start() != old_tlab || thread.tlab_top() <= top) old_tlab = 0;
        top = thread.tlab_top();
    }
    return false;
}

}  // namespace

bool PendingDraws::prove(JNIEnv* jni) {
    if (proved_) return true;
    if (!layout.has(HS_NEED_THREAD_LIST | HS_NEED_THREAD_COUNTERS) || !allocate_until(jni, true)) return false;
    // The word must follow the interval: 0 after an event at 0, and a short distance after one at a short interval.
    constexpr jint kShortBytes = 64, kLongestInIntervals = 19;
    jvmti->SetHeapSamplingInterval(kShortBytes);
    const bool rose = allocate_until(jni, false) && JavaThread(jni).drawn_bytes() <= kLongestInIntervals * kShortBytes;
    jvmti->SetHeapSamplingInterval(0);
    return proved_ = rose && allocate_until(jni, true);
}

void PendingDraws::clear_all() const {
    if (!proved_) return;
    layout.thread_list.for_each(OwnMemory(), [](uintptr_t thread) {
        *reinterpret_cast<volatile uint64_t*>(thread + layout.thread_counters.draw()) = 0;
    });
}

}  // namespace helper::hotspot
