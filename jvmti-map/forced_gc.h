// Collections that a consumer asks for.
#pragma once

#include "jvmti-map/common.h"

namespace helper::forced_gc {

/// Returns false if the JVM did not collect.
bool collect();

/// Adds or removes a shutdown hook that collects. VMDeath would be too late: the collector's threads are gone by then.
void collect_at_exit(JNIEnv* jni, bool wanted);

/// The hook is a thread with no code of its own. It collects in its ThreadStart event.
void thread_started(JNIEnv* jni, jthread thread);

}  // namespace helper::forced_gc
