// The helper's thread. It does what the leases ask for, and nothing once they have ended.
#pragma once

#include "jvmti-map/base/common.h"

namespace helper::service {

void JNICALL run(jvmtiEnv*, JNIEnv* jni, void*);

/// Has the helper's thread report all that it knows, and gives the consumers a bounded moment to read the JVM.
void finish();

}  // namespace helper::service
