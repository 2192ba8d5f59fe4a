// What the JVM and its libraries call in place of malloc, mmap and their kin.
//
// These run on any thread, in any state of the JVM and under any lock. So they make no call of JNI or JVMTI that enters
// the JVM, and wait for nothing that the real function would not.
#pragma once

#include "jvmti-map/base/common.h"

namespace helper::off_heap {

/// Finds the real functions and gives the tracker the hooks, unless it has them. For the helper's thread.
bool prepare_hooks(JNIEnv* jni);

}  // namespace helper::off_heap
