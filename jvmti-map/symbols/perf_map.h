// Writes /tmp/perf-PID.map and /tmp/jit-PID.dump, from which perf and bpftrace name compiled code.
#pragma once

#include "jvmti-map/base/common.h"
#include "jvmti-map/symbols/jitdump.h"

namespace helper {

class PerfMap {
public:
    void init(JavaVM* java_vm) { java_vm_ = java_vm; }

    /// Keeps the files current that `wants` names, writing each anew when it comes to be wanted. Returns false, with
    /// errno set, if one cannot be written.
    bool keep(uint32_t wants);

    // For any thread.
    void add_method(jmethodID method, const void* code, jint size_bytes);
    void add_stub(const char* name, const void* code, jint size_bytes);

private:
    void add_code(const void* code, jint size_bytes, char* name);
    void listen(bool on);

    JavaVM* java_vm_ = nullptr;
    SymbolFile map_;
    JitDump dump_;
    bool listening_ = false;
};

}  // namespace helper
