// Finds deaths on the concurrent collectors, where a handle's slot cannot be trusted at the end of a pause.
#pragma once

#include "jvmti-map/common.h"

namespace helper::cycles {

/// Asks the JVM about every handle, if a pause has passed since the last time. For the helper's thread.
void poll(JNIEnv* jni);

/// Any thread may call this after a forced collection that began at `start_ns`.
void note_forced(uint64_t start_ns);

}  // namespace helper::cycles
