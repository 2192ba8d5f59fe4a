// Turns HotSpot's log tag set `jvmti` off on stdout and stderr, and back, as `jcmd PID VM.log` does. For the helper's
// thread alone. Each call makes a few KiB of Java strings.
#pragma once

#include "jvmti-map/base/common.h"

namespace helper::hotspot {

class JvmLog {
public:
    enum class Result : uint8_t {
        kDone,
        kImpossible,  // the runtime has no module jdk.management, or the user has asked for that tag set's messages
        kFailed,      // as on a full heap; it may be half done, and can be tried again
    };
    using Execute = jstring (*)(JNIEnv*, jobject, jstring);  // runs a diagnostic command

    Result mute(JNIEnv* jni);

    /// Undoes `mute`, except where the user has set another level since.
    Result restore(JNIEnv* jni);

    bool needs_restoring() const { return muted_levels_[0] != nullptr || muted_levels_[1] != nullptr; }

private:
    Execute execute_ = nullptr;
    const char* muted_levels_[2]{};  // of stdout and stderr; null for one that is as the user left it
};

}  // namespace helper::hotspot
