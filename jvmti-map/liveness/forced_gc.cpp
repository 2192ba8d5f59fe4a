#include "jvmti-map/liveness/forced_gc.h"

#include <unistd.h>

namespace helper {

bool ForcedGc::collect() {
    const uint64_t start_ns = now_ns();
    const uint64_t sequence = pauses_.sequence();
    pauses_.forcing = true;
    // With -XX:+DisableExplicitGC Shenandoah reports success and does nothing. So does Epsilon, and now and then
    // generational Shenandoah.
    constexpr int kTries = 3;
    bool collected = false;
    for (int i = 0; i < kTries && !collected; i++) {
        collected = jvmti->ForceGarbageCollection() == JVMTI_ERROR_NONE && pauses_.sequence() != sequence;
    }
    if (collected) cycles_.note_forced(start_ns);
    pauses_.forcing = false;
    return collected;
}

void ForcedGc::collect_at_exit(JNIEnv* jni, bool wanted) {
    if (wanted == hook_added_) return;
    const JniScope scope(jni);
    if (hook_ == nullptr) {
        jthread thread = new_thread(jni, "heapsnoop exit");
        if (thread == nullptr) return;
        hook_ = jni->NewGlobalRef(thread);
    }
    jclass type = jni->FindClass("java/lang/Runtime");
    if (type == nullptr) return;
    jobject runtime =
        jni->CallStaticObjectMethod(type, jni->GetStaticMethodID(type, "getRuntime", "()Ljava/lang/Runtime;"));
    if (jni->ExceptionCheck() == JNI_TRUE) return;
    if (wanted) {
        jni->CallVoidMethod(runtime, jni->GetMethodID(type, "addShutdownHook", "(Ljava/lang/Thread;)V"), hook_.load());
    } else {
        jni->CallBooleanMethod(runtime, jni->GetMethodID(type, "removeShutdownHook", "(Ljava/lang/Thread;)Z"),
                               hook_.load());
    }
    hook_added_ = wanted;
}

void ForcedGc::thread_started(JNIEnv* jni, jthread thread) {
    if (hook_ == nullptr || jni->IsSameObject(thread, hook_) != JNI_TRUE || !collect()) return;
    for (int round = 0; round < HS_MAX_RELEASE_ROUNDS; round++) {
        const uint64_t before_bytes = heap::publish_usage();
        usleep((HS_RELEASE_WAIT_MS << round) * 1000);
        if (!collect()) return;
        const uint64_t after_bytes = heap::publish_usage();
        if (HS_HAS_RELEASED_ALL(before_bytes, after_bytes)) return;
    }
}

}  // namespace helper
