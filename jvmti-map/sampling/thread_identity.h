#pragma once

#include "jvmti-map/hotspot/thread_fields.h"
#include "jvmti-map/sampling/address_epoch.h"

namespace helper {

/// The id and name of the thread that is running.
class ThreadIdentity {
public:
    /// Threads are renamed, and virtual ones take turns on a carrier. Within an epoch, though, the same addresses
    /// mean the same thread and the same name.
    struct LastSeen {
        AddressEpoch epoch;
        uintptr_t thread_address;
        uintptr_t name_address;
        uint64_t java_id;
        hs_text name;
        bool is_virtual;
        char short_name[63];
    };

    ThreadIdentity(JNIEnv* jni, jthread thread, const hotspot::ThreadFields& fields, LastSeen& last, AddressEpoch epoch,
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
