#pragma once

#include "jvmti-map/base/common.h"

namespace helper::search {

/// Runs one search of the heap on the helper's thread, talking to its consumer over `lease_fd`. However the search
/// ends, it leaves no tag, handle or mapping behind.
void serve(JNIEnv* jni, int lease_fd);

}  // namespace helper::search
