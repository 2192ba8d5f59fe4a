// The entry points. Loading the helper starts its thread and nothing else: all work waits for a lease.
#include <bit>
#include <cstdio>

#include "jvmti-map/allocation.h"
#include "jvmti-map/instances.h"
#include "jvmti-map/service.h"

namespace helper {
namespace {

void JNICALL on_thread_start(jvmtiEnv*, JNIEnv* jni, jthread thread) {
    instances.sampler.thread_started(this_thread().draw, JavaThread(jni));
    instances.forced_gc.thread_started(jni, thread);
}

void JNICALL on_thread_end(jvmtiEnv*, JNIEnv* jni, jthread) {
    instances.sampler.thread_ended();
    this_thread().counted_at_end_bytes = JavaThread(jni).allocated_bytes();
    std::atomic_ref(heapsnoop_state.ended_threads_bytes) += this_thread().counted_at_end_bytes;
}

void JNICALL on_vm_death(jvmtiEnv*, JNIEnv*) {
    // The thread that ends the JVM has had its ThreadEnd, but stays in the list where the loader counts it.
    std::atomic_ref(heapsnoop_state.ended_threads_bytes) -= this_thread().counted_at_end_bytes;
    service::finish();
}

/// Returns what Agent_OnAttach should.
jint start(JNIEnv* jni) {
    if (instances.started) return JNI_OK;
    const std::optional<hotspot::Layout> layout = hotspot::Layout::confirm(jni);
    if (!layout) return JNI_ENOMEM;
    hotspot::layout = *layout;
    hotspot::layout.z.young_marks = reinterpret_cast<uintptr_t>(&tables.z_following.young_marks);
    heapsnoop_state.unconfirmed = ~layout->confirmed;
    allocation::init();
    if (!instances.thread_fields.find(jni)) return JNI_ERR;
    const JniScope scope(jni);
    jthread thread = new_thread(jni, "heapsnoop");
    if (thread == nullptr) return JNI_ENOMEM;
    const bool has_z_tables = heap::tracking() == heap::Tracking::kByAddress;
    heapsnoop_state.watched_table = tables.watched.describe_table(has_z_tables ? &hotspot::layout.z : nullptr);
    instances.started =
        instances.leases.open_control_socket() && set_event(JVMTI_EVENT_VM_DEATH, true) &&
        jvmti->RunAgentThread(thread, service::run, nullptr, JVMTI_THREAD_NORM_PRIORITY) == JVMTI_ERROR_NONE;
    if (instances.started) instances.leases.announce_control_socket();
    return instances.started ? JNI_OK : JNI_ERR;
}

void JNICALL on_vm_init(jvmtiEnv*, JNIEnv* jni, jthread) {
    if (start(jni) == JNI_OK && instances.launcher_socket[0] != '\0') wait_for_launcher(instances.launcher_socket);
}

/// Without `can_support_value_objects`, JDK 28 samples none of them (JDK-8387552). The build's headers may be older.
void ask_for_value_objects() {
    constexpr uint64_t kValueObjects = uint64_t{1} << 45;
    jvmtiCapabilities capabilities{};
    jvmti->GetPotentialCapabilities(&capabilities);
    auto words = std::bit_cast<std::array<uint64_t, 2>>(capabilities);
    words = {words[0] & kValueObjects, 0};
    capabilities = std::bit_cast<jvmtiCapabilities>(words);
    jvmti->AddCapabilities(&capabilities);
}

bool connect_to(JavaVM* java_vm) {
    if (jvmti != nullptr) return true;
    if (java_vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_11) != JNI_OK) return false;
    instances.perf_map.init(java_vm);

    jvmtiCapabilities capabilities{};
    capabilities.can_generate_garbage_collection_events = 1;
    capabilities.can_generate_resource_exhaustion_heap_events = 1;
    capabilities.can_generate_resource_exhaustion_threads_events = 1;
    capabilities.can_get_line_numbers = 1;
    capabilities.can_get_source_file_name = 1;
    ask_for_value_objects();
    jvmtiEventCallbacks callbacks{};
    callbacks.VMInit = on_vm_init;
    callbacks.VMDeath = on_vm_death;
    callbacks.ThreadStart = on_thread_start;
    callbacks.ThreadEnd = on_thread_end;
    callbacks.SampledObjectAlloc = allocation::on_sample;
    callbacks.GarbageCollectionStart = [](jvmtiEnv*) { instances.pause_observer.on_start(); };
    callbacks.GarbageCollectionFinish = [](jvmtiEnv*) { instances.pause_observer.on_finish(); };
    callbacks.ResourceExhausted = [](jvmtiEnv*, JNIEnv*, jint flags, const void*, const char* description) {
        instances.out_of_memory.on_exhausted(flags, description);
    };
    callbacks.CompiledMethodLoad = [](jvmtiEnv*, jmethodID method, jint size_bytes, const void* code, auto...) {
        instances.perf_map.add_method(method, code, size_bytes);
    };
    callbacks.DynamicCodeGenerated = [](jvmtiEnv*, const char* name, const void* code, jint size_bytes) {
        instances.perf_map.add_stub(name, code, size_bytes);
    };
    return jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
           jvmti->SetEventCallbacks(&callbacks, sizeof callbacks) == JVMTI_ERROR_NONE;
}

}  // namespace
}  // namespace helper

/// Always succeeds: a JVM that the helper cannot serve, such as JDK 8, must still start.
extern "C" JNIEXPORT jint Agent_OnLoad(JavaVM* java_vm, char* options, void*) {
    using namespace helper;
    constexpr char kWait[] = "wait=";
    if (options != nullptr && strncmp(options, kWait, strlen(kWait)) == 0) {
        snprintf(instances.launcher_socket, sizeof instances.launcher_socket, "%s", options + strlen(kWait));
    }
    if (connect_to(java_vm)) set_event(JVMTI_EVENT_VM_INIT, true);
    return JNI_OK;
}

extern "C" JNIEXPORT jint Agent_OnAttach(JavaVM* java_vm, char*, void*) {
    JNIEnv* jni = nullptr;
    const bool connected =
        java_vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) == JNI_OK && helper::connect_to(java_vm);
    return connected ? helper::start(jni) : JNI_ERR;
}
