// Has the JVM sample its allocations, and does nothing with them. That is the least that a profiler on JVMTI can cost.
// Its option is the interval in KiB, or 0 to stop. With "+handles" after that it gives each sample a weak handle, which
// is the least that it takes to learn which ones live. They are never deleted.
#include <jvmti.h>

#include <cstdlib>
#include <cstring>

namespace {

jvmtiEnv* jvmti;

void JNICALL on_sample(jvmtiEnv*, JNIEnv*, jthread, jobject, jclass, jlong) {}

void JNICALL on_sample_to_watch(jvmtiEnv*, JNIEnv* jni, jthread, jobject object, jclass, jlong) {
    jni->NewWeakGlobalRef(object);
}

}  // namespace

extern "C" JNIEXPORT jint Agent_OnAttach(JavaVM* vm, char* option, void*) {
    if (jvmti == nullptr && vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_11) != JNI_OK) return JNI_ERR;
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_sampled_object_alloc_events = 1;
    char* rest = nullptr;
    const auto interval_bytes = static_cast<jint>(std::strtol(option, &rest, 10) << 10);
    if (interval_bytes == 0) {
        jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr);
        return jvmti->RelinquishCapabilities(&capabilities) == JVMTI_ERROR_NONE ? JNI_OK : JNI_ERR;
    }
    jvmtiEventCallbacks callbacks{};
    callbacks.SampledObjectAlloc = std::strcmp(rest, "+handles") == 0 ? on_sample_to_watch : on_sample;
    const bool is_on =
        jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
        jvmti->SetEventCallbacks(&callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
        jvmti->SetHeapSamplingInterval(interval_bytes) == JVMTI_ERROR_NONE &&
        jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr) == JVMTI_ERROR_NONE;
    return is_on ? JNI_OK : JNI_ERR;
}
