#include "jvmti-map/java_thread.h"

#include "jvmti-map/vm.h"

namespace helper {

void JavaThread::init(JNIEnv* jni) {
    const JniScope scope(jni);
    jthread self = nullptr;
    if (jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) return;
    jfieldID eetop = jni->GetFieldID(jni->GetObjectClass(self), "eetop", "J");
    if (eetop == nullptr) return;

    // The JNIEnv is a member of the JavaThread, at an offset that is not exported.
    constexpr uintptr_t kLargestThreadBytes = 16384;
    const uintptr_t env = reinterpret_cast<uintptr_t>(jni) - jni->GetLongField(self, eetop);
    vm::Fields fields;
    const auto offset = [&](const char* types, const char* name) -> uint32_t { return fields.offset(types, name); };
    const uint32_t tlab = offset("Thread", "_tlab");
    const uint32_t anchor = offset("JavaThread", "_anchor");
    layout = {
        .env = static_cast<uint32_t>(env),
        .tlab_start = tlab + offset("ThreadLocalAllocBuffer", "_start"),
        .tlab_top = tlab + offset("ThreadLocalAllocBuffer", "_top"),
        .tlab_desired_words = tlab + offset("ThreadLocalAllocBuffer", "_desired_size"),
        .tlab_refills = tlab + offset("ThreadLocalAllocBuffer", "_number_of_refills"),
        .allocated_bytes = offset("Thread", "_allocated_bytes"),
        .last_sp = anchor + offset("JavaFrameAnchor", "_last_Java_sp"),
        .last_pc = anchor + offset("JavaFrameAnchor", "_last_Java_pc"),
        .last_fp = anchor + offset("JavaFrameAnchor", "_last_Java_fp"),
        .stack_base = offset("JavaThread|Thread", "_stack_base"),
    };
    layout.known = fields.whole() && env < kLargestThreadBytes;
}

}  // namespace helper
