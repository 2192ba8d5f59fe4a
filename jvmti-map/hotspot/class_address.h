#pragma once

#include "jvmti-map/hotspot/layout.h"
#include "jvmti-map/hotspot/safe_memory.h"

namespace helper::hotspot {

/// The Klass* of a method's class, or 0. It is only passed on, and the loader checks it by its name.
inline uint64_t class_address(JNIEnv* jni, jmethodID method) {
    constexpr int kTries = 4;
    jclass holder = nullptr;
    if (layout.mirror_class == 0 || !layout.has(HS_NEED_HANDLES)) return 0;
    if (jvmti->GetMethodDeclaringClass(method, &holder) != JVMTI_ERROR_NONE) return 0;
    const SafeMemory memory;
    // A collector may be moving the object. A JNI call waits for that, so two readings around one must agree.
    uint64_t address = 0, before = 0;
    for (int tries = 0; tries < kTries && (address == 0 || address != before); tries++) {
        before = address;
        jni->IsSameObject(holder, nullptr);
        address = vmstructs::Reader(memory).get<uint64_t>(raw_address(holder) + layout.mirror_class).value_or(0);
    }
    jni->DeleteLocalRef(holder);
    return address == before ? address : 0;
}

}  // namespace helper::hotspot
