// Writes /tmp/perf-PID.map, from which perf and bpftrace name compiled code.
#pragma once

#include "jvmti-map/common.h"

namespace helper::perf_map {

void init(JavaVM* java_vm);

/// Writes the map anew and keeps it current, or stops. Returns false, with errno set, if it cannot be written.
bool set_enabled(bool enabled);

void JNICALL on_method(jvmtiEnv*, jmethodID method, jint size_bytes, const void* code, jint,
                       const jvmtiAddrLocationMap*, const void*);
void JNICALL on_stub(jvmtiEnv*, const char* name, const void* code, jint size_bytes);

}  // namespace helper::perf_map
