// The one sampling interval of the JVM. Any thread may set it, and none waits for another: the JVMTI call can stop at a
// safepoint, or for as long as a debugger likes.
#pragma once

#include <atomic>

#include "jvmti-map/base/common.h"

namespace helper {

class JvmInterval {
public:
    struct alignas(uint64_t) Setting {
        uint32_t bytes = 0;  // 0 gives the JVM its default back
        uint32_t is_random = 0;

        uint32_t jvm_bytes() const { return bytes != 0 ? bytes : HS_DEFAULT_INTERVAL_BYTES; }
        bool operator==(const Setting&) const = default;
    };

    /// Of concurrent calls one wins, and the JVM has its value once all have returned. Returns the time of the change.
    uint64_t set(Setting setting);
    Setting current() const { return latest_; }

    /// Whether another thread may have set it between this thread's draw and its event. Ask after `current`, with what
    /// `set` last returned to this thread.
    bool has_just_changed(uint64_t own_change_ns) const;

private:
    std::atomic<Setting> latest_{Setting{0, 0}};
    std::atomic<uint32_t> setters_;
    std::atomic<uint64_t> changed_ns_;
};

}  // namespace helper
