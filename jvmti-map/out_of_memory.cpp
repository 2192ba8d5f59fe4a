#include "jvmti-map/out_of_memory.h"

#include <algorithm>
#include <cstdio>

#include "jvmti-map/hotspot/heap.h"

namespace helper {
namespace {

/// For a thread that has found the event on, and has yet to log it.
constexpr uint64_t kGraceNs = 200'000'000;
constexpr uint64_t kFirstRetryNs = 1'000'000'000;

}  // namespace

hotspot::JvmLog::Result OutOfMemoryListener::attempt(JNIEnv* jni, JvmLog::Result (JvmLog::*change)(JNIEnv*)) {
    if (now_ns() < retry_due_ns_ || !heap::has_room()) return JvmLog::Result::kFailed;
    const JvmLog::Result result = (log_.*change)(jni);
    retry_wait_ns_ = result == JvmLog::Result::kFailed ? std::max(2 * retry_wait_ns_, kFirstRetryNs) : 0;
    retry_due_ns_ = now_ns() + retry_wait_ns_;
    return result;
}

void OutOfMemoryListener::listen(JNIEnv* jni, bool wanted) {
    if (wanted) {
        if (state_ != State::kOff) return;
        const JvmLog::Result result = attempt(jni, &JvmLog::mute);
        heapsnoop_state.misses_out_of_memory = result != JvmLog::Result::kDone ? 1 : 0;
        if (result == JvmLog::Result::kFailed) return;
        state_ = result == JvmLog::Result::kDone ? State::kOn : State::kImpossible;
        if (state_ == State::kOn) set_event(JVMTI_EVENT_RESOURCE_EXHAUSTED, true);
        return;
    }
    if (state_ == State::kOn) {
        set_event(JVMTI_EVENT_RESOURCE_EXHAUSTED, false);
        restore_due_ns_ = now_ns() + kGraceNs;
    }
    state_ = State::kOff;
    if (log_.needs_restoring() && now_ns() >= restore_due_ns_) attempt(jni, &JvmLog::restore);
}

bool OutOfMemoryListener::take(hs_notice& notice) {
    if (slot_ != Slot::kFull) return false;
    notice = latest_;
    slot_ = Slot::kEmpty;
    return true;
}

void OutOfMemoryListener::on_exhausted(jint flags, const char* description) {
    Slot empty = Slot::kEmpty;
    if ((flags & JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR) == 0 || !slot_.compare_exchange_strong(empty, Slot::kFilling))
        return;
    latest_ = {.time_ns = now_ns(), .kind = HS_NOTICE_OUT_OF_MEMORY};
    snprintf(latest_.text, sizeof latest_.text, "%s", description != nullptr ? description : "");
    slot_ = Slot::kFull;
    wakeup_.send();
}

}  // namespace helper
