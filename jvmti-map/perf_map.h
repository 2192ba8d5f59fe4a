// Writes /tmp/perf-PID.map and /tmp/jit-PID.dump, from which perf and bpftrace name compiled code.
#pragma once

#include "jvmti-map/common.h"

namespace helper::perf_map {

void init(JavaVM* java_vm);

/// Keeps the files current that `wants` names, writing each anew when it comes to be wanted. Returns false, with errno
/// set, if one cannot be written.
bool keep(uint32_t wants);

void JNICALL on_method(jvmtiEnv*, jmethodID method, jint size_bytes, const void* code, jint,
                       const jvmtiAddrLocationMap*, const void*);
void JNICALL on_stub(jvmtiEnv*, const char* name, const void* code, jint size_bytes);

}  // namespace helper::perf_map
