// Each thread's pending draw: the bytes after which HotSpot's sampler takes its next object. It is not exported, and it
// is the only thing in the JVM that the helper ever writes.
#pragma once

#include <atomic>

#include "jvmti-map/base/common.h"

namespace helper::hotspot {

class PendingDraws {
public:
    /// Whether the draw is where it is thought to be. The JVM must be sampling at an interval of 0. The first time,
    /// this fills the rest of the calling thread's TLAB with garbage, and on average half a megabyte more.
    bool prove(JNIEnv* jni);

    /// Makes the next event of every thread due at once, if `prove` has succeeded. Only a pause keeps the list still.
    void clear_all() const;

private:
    std::atomic<bool> proved_;
};

}  // namespace helper::hotspot
