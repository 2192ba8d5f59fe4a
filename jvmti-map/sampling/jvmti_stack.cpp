#include "jvmti-map/sampling/jvmti_stack.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <iterator>

#include "jvmti-map/base/method_name.h"
#include "jvmti-map/base/probes.h"
#include "jvmti-map/hotspot/class_address.h"
#include "vmstructs/kotlin.h"

namespace helper {
namespace {

jint line_of(const jvmtiFrameInfo& frame) {
    JvmtiMemory<jvmtiLineNumberEntry> lines;
    jint count = 0;
    if (jvmti->GetLineNumberTable(frame.method, &count, lines.out()) != JVMTI_ERROR_NONE) return 0;
    jvmtiLineNumberEntry best{-1, 0};
    for (jint i = 0; i < count; i++) {
        const jvmtiLineNumberEntry& entry = lines.get()[i];
        if (entry.start_location == frame.location) return entry.line_number;
        if (entry.start_location < frame.location && entry.start_location >= best.start_location) best = entry;
    }
    return best.line_number;
}

void announce_frame(JNIEnv* jni, const jvmtiFrameInfo& frame, uint64_t key) {
    const MethodName method(jni, frame.method);
    char text[HS_MAX_TEXT_BYTES];
    const uint64_t holder = vmstructs::is_kotlin_file(method.file()) ? hotspot::class_address(jni, frame.method) : 0;
    const int length = snprintf(text, sizeof text, "%.550s%c%.250s%c%.180s%c%d%c%" PRIu64, method.class_signature(), 0,
                                method.name(), 0, method.file(), 0, line_of(frame), 0, holder);
    const hs_text described{key, reinterpret_cast<uintptr_t>(text), static_cast<uint64_t>(length) + 1};
    heapsnoop_probe_frame(&described);
}

}  // namespace

void JvmtiStack::take(JNIEnv* jni, KnownFrames& known_frames, hs_alloc& alloc) {
    constexpr jint kAsked = HS_MAX_FRAMES + 1;
    if (jvmti->Allocate(kAsked * sizeof(jvmtiFrameInfo), memory_.out()) != JVMTI_ERROR_NONE) return;
    auto* frames = reinterpret_cast<jvmtiFrameInfo*>(memory_.get());
    jint depth = 0;
    if (jvmti->GetStackTrace(nullptr, 0, kAsked, frames, &depth) != JVMTI_ERROR_NONE) return;
    alloc.jvmti_frames = reinterpret_cast<uintptr_t>(frames);
    alloc.jvmti_depth = std::min(depth, HS_MAX_FRAMES);
    alloc.jvmti_truncated = depth > HS_MAX_FRAMES ? 1 : 0;

    const uint64_t salt = known_frames.salt;
    for (uint32_t i = 0; i < alloc.jvmti_depth; i++) {
        const uint64_t key = mix(mix(reinterpret_cast<uintptr_t>(frames[i].method), salt), frames[i].location);
        std::atomic<uint64_t>& known = known_frames.keys[key % std::size(known_frames.keys)];
        if (known.load(std::memory_order_acquire) != key) {
            announce_frame(jni, frames[i], key);
            known.store(key, std::memory_order_release);
        }
        const hs_frame frame{key, 0};
        static_assert(sizeof frame == sizeof *frames);
        memcpy(&frames[i], &frame, sizeof frame);
    }
}

}  // namespace helper
