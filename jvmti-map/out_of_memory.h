// Learns of OutOfMemoryErrors from JVMTI's ResourceExhausted. HotSpot logs each such event as an error, on stdout by
// default (seen in JDK 11.0.15 to 28, and not in 11.0.9), so the event is on only while that message is muted.
#pragma once

#include "jvmti-map/base/wakeup.h"
#include "jvmti-map/hotspot/jvm_log.h"

namespace helper {

class OutOfMemoryListener {
public:
    explicit constexpr OutOfMemoryListener(Wakeup& wakeup) : wakeup_(wakeup) {}

    /// For the helper's thread, in each round. A change that needs room in the heap waits for a round that has it.
    void listen(JNIEnv* jni, bool wanted);

    /// Takes the notice of an error, if there has been one since the last call.
    bool take(hs_notice& notice);

    /// For any thread.
    void on_exhausted(jint flags, const char* description);

private:
    using JvmLog = hotspot::JvmLog;
    enum class State : uint8_t { kOff, kOn, kImpossible };
    enum class Slot : uint8_t { kEmpty, kFilling, kFull };

    JvmLog::Result attempt(JNIEnv* jni, JvmLog::Result (JvmLog::*change)(JNIEnv*));

    Wakeup& wakeup_;
    JvmLog log_;
    State state_ = State::kOff;
    uint64_t restore_due_ns_ = 0, retry_due_ns_ = 0, retry_wait_ns_ = 0;
    std::atomic<Slot> slot_;  // says who may use `latest_`
    hs_notice latest_{};
};

}  // namespace helper
