// Look-ups in HotSpot's description of itself. They search linearly, so callers keep what they find.
#pragma once

#include "jvmti-map/common.h"

namespace helper::vm {

constexpr int64_t kMissing = -1;

void init(JavaVM* java_vm);
int major_version();
void* symbol(const char* name);

/// The offset of a field, or the address of a static one. Classes were renamed between JDKs, so `types` may list
/// several, separated by '|'.
int64_t field(const char* types, const char* name);

bool is_pointer(const char* types, const char* name);

/// Reads fields one after another, and remembers whether any was missing.
class Fields {
public:
    uintptr_t offset(const char* types, const char* name) {
        const int64_t found = field(types, name);
        whole_ &= found != kMissing;
        return found;
    }
    uintptr_t word(uintptr_t object, const char* types, const char* name) {
        const uintptr_t address = object + offset(types, name);
        return whole_ ? load<uintptr_t>(address) : 0;
    }
    bool whole() const { return whole_; }

private:
    bool whole_ = true;
};

/// The value of a static pointer field, or 0.
uintptr_t static_pointer(const char* types, const char* name);

/// The address of a -XX flag's value, or 0.
uintptr_t flag(const char* name);
bool flag_is_on(const char* name);

/// The address of a performance counter's value; 0 with -XX:-UsePerfData.
uintptr_t perf_counter(const char* name);

}  // namespace helper::vm
