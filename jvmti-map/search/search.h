#pragma once

#include "jvmti-map/common.h"

namespace helper::search {

/// Runs one search of the heap on the helper's thread, talking to its consumer over `lease_fd`.
inline void serve(JNIEnv*, int /*lease_fd*/) {}

}  // namespace helper::search
