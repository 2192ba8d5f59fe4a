// The path from one of HotSpot's allocation events to `heapsnoop:alloc`.
#pragma once

#include "jvmti-map/base/common.h"

namespace helper::allocation {

void init();

/// Fires the probe for one sample per `interval_bytes`; for none if that is 0. `wants` is of all consumers.
void configure(uint32_t interval_bytes, uint32_t wants);

/// Sets what tells the loader whether the code and the classes in the sample's stack are still the same.
void read_epochs(hs_alloc& alloc);

/// After sampling is configured off: whether no thread is still working on a sample.
bool idle();

void JNICALL on_sample(jvmtiEnv*, JNIEnv* jni, jthread thread, jobject object, jclass type, jlong size_bytes);

}  // namespace helper::allocation
