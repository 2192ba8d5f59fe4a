#pragma once

#include <atomic>

#include "jvmti-map/base/common.h"

namespace helper {

/// The frames whose names the consumers have.
struct KnownFrames {
    /// Makes every frame new again, for a consumer that has joined or has lost some.
    void forget() { salt = mix(salt, now_ns()); }

    std::atomic<uint64_t> salt;
    std::atomic<uint64_t> keys[1 << 16];  // direct-mapped: a collision only makes a frame be named again
};

/// The current thread's stack as JVMTI sees it, for where a physical walk cannot be whole.
class JvmtiStack {
public:
    /// Takes the stack and points `alloc` at it. Each new frame is named through `heapsnoop:frame` here and now,
    /// because a jmethodID is safe to use only while its method is on the stack.
    HS_RARE void take(JNIEnv* jni, KnownFrames& known_frames, hs_alloc& alloc);

private:
    JvmtiMemory<unsigned char> memory_;  // the thread's own stack may be nearly full
};

}  // namespace helper
