#pragma once

#include "jvmti-map/common.h"

namespace helper {

/// The current thread's stack as JVMTI sees it, for where a physical walk cannot be whole.
class JvmtiStack {
public:
    /// Makes every frame new again, for a consumer that has joined or has lost some.
    static void forget_frames();

    /// Takes the stack and points `alloc` at it. Each new frame is named through `heapsnoop:frame` here and now,
    /// because a jmethodID is safe to use only while its method is on the stack.
    void take(JNIEnv* jni, hs_alloc& alloc);

private:
    JvmtiMemory<unsigned char> memory_;  // the thread's own stack may be nearly full
};

}  // namespace helper
