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

void JavaThread::clear_all_draws() {
    constexpr int kLastCheckedVersion = 25;
    if (!layout.known || vm::major_version() > kLastCheckedVersion) return;
    const auto clear = [](uintptr_t thread) {
        *reinterpret_cast<volatile uint64_t*>(thread + layout.allocated_bytes + sizeof(uint64_t)) = 0;
    };
    if (const int64_t next = vm::field("JavaThread", "_next"); next != vm::kMissing) {
        for (uintptr_t thread = vm::static_pointer("Threads", "_thread_list"); thread != 0;
             thread = load<uintptr_t>(thread + next))
            clear(thread);
        return;
    }
    vm::Fields fields;
    const uintptr_t list = fields.word(0, "ThreadsSMRSupport", "_java_thread_list");
    const uintptr_t threads = fields.word(list, "ThreadsList", "_threads");
    const auto count = static_cast<uint32_t>(fields.word(list, "ThreadsList", "_length"));
    for (uint32_t i = 0; i < count; i++) clear(load<uintptr_t>(threads + i * sizeof(uintptr_t)));
}

}  // namespace helper
