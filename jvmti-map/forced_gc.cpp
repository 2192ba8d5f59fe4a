#include "jvmti-map/forced_gc.h"

#include "jvmti-map/cycles.h"
#include "jvmti-map/pauses.h"
#include "jvmti-map/threads.h"

namespace helper::forced_gc {
namespace {

// Made once and kept, since any starting thread may be comparing itself with it.
std::atomic<jobject> hook;
bool hook_added;

}  // namespace

bool collect() {
    const uint64_t start_ns = now_ns();
    const uint64_t edges = pauses::edges;
    pauses::forcing = true;
    // With -XX:+DisableExplicitGC Shenandoah reports success and does nothing. So does Epsilon, and now and then
    // generational Shenandoah.
    constexpr int kTries = 3;
    bool collected = false;
    for (int i = 0; i < kTries && !collected; i++) {
        collected = jvmti->ForceGarbageCollection() == JVMTI_ERROR_NONE && pauses::edges != edges;
    }
    if (collected) cycles::note_forced(start_ns);
    pauses::forcing = false;
    return collected;
}

void collect_at_exit(JNIEnv* jni, bool wanted) {
    if (wanted == hook_added) return;
    const JniScope scope(jni);
    if (hook == nullptr) {
        jthread thread = new_thread(jni, "heapsnoop exit");
        if (thread == nullptr) return;
        hook = jni->NewGlobalRef(thread);
    }
    jclass type = jni->FindClass("java/lang/Runtime");
    if (type == nullptr) return;
    jobject runtime =
        jni->CallStaticObjectMethod(type, jni->GetStaticMethodID(type, "getRuntime", "()Ljava/lang/Runtime;"));
    if (jni->ExceptionCheck() == JNI_TRUE) return;
    if (wanted) {
        jni->CallVoidMethod(runtime, jni->GetMethodID(type, "addShutdownHook", "(Ljava/lang/Thread;)V"), hook.load());
    } else {
        jni->CallBooleanMethod(runtime, jni->GetMethodID(type, "removeShutdownHook", "(Ljava/lang/Thread;)Z"),
                               hook.load());
    }
    hook_added = wanted;
}

void thread_started(JNIEnv* jni, jthread thread) {
    if (hook != nullptr && jni->IsSameObject(thread, hook) == JNI_TRUE) collect();
}

}  // namespace helper::forced_gc
