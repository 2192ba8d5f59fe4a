// The helper's work inside GC pauses.
#pragma once

#include <atomic>

#include "jvmti-map/common.h"

namespace helper::pauses {

/// Rises when a pause starts and when it ends. Odd during one.
inline std::atomic<uint64_t> edges;

/// These rise with each pause that can lead to the unloading of code, and of classes.
inline std::atomic<uint64_t> code_epoch, class_epoch;

/// Set by allocating threads, so that a pause wakes the loader only if there are frames to name.
inline std::atomic<bool> sampled;

/// Set while heapsnoop itself asks for a collection.
inline std::atomic<bool> forcing;

// These run on the VM thread, where JNI is forbidden.
void JNICALL on_start(jvmtiEnv*);
void JNICALL on_finish(jvmtiEnv*);

/// Forgets the pauses of earlier leases.
void reset();

}  // namespace helper::pauses
