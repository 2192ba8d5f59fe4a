#pragma once

#include "jvmti-map/base/common.h"

namespace helper::off_heap {

/// Finds the real functions, and gives the tracker the hooks that suit them, unless it has them. For the helper's
/// thread.
bool prepare_hooks(JNIEnv* jni);

}  // namespace helper::off_heap
