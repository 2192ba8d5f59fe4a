#pragma once

#include "jvmti-map/base/pause_counters.h"
#include "jvmti-map/hotspot/thread_fields.h"

namespace helper {

/// The id and name of the thread that is running.
class ThreadIdentity {
public:
    /// Threads are renamed, and virtual ones take turns on a carrier. Between two pauses, though, an address stands for
    /// one object, so the same addresses mean the same thread and the same name.
    struct LastSeen {
        uint64_t pause_sequence;
        uintptr_t thread_address;
        uintptr_t name_address;
        uint64_t java_id;
        hs_text name;
        bool is_virtual;
        char short_name[63];
    };

    ThreadIdentity(JNIEnv* jni, jthread thread, const hotspot::ThreadFields& fields, LastSeen& last,
                   const PauseCounters& pauses);

    uint64_t java_id() const { return java_id_; }
    bool is_virtual() const { return is_virtual_; }
    /// Valid while this lives.
    const hs_text& name() const { return name_; }

private:
    static constexpr jsize kMaxNameChars = 256;

    uint64_t java_id_ = 0;
    bool is_virtual_ = false;
    hs_text name_{};
    char long_name_[3 * kMaxNameChars + 1];
};

}  // namespace helper
