#pragma once

#include <atomic>

#include "jvmti-map/base/common.h"

namespace helper::hotspot {

/// Tells whether all of a running virtual thread's frames are on its carrier's stack. The fields are looked up in the
/// objects that come by, since FindClass would initialize VirtualThread and so start its scheduler.
class ContinuationFields {
public:
    /// On that thread, in a JVMTI callback, which frees the local references. False in a JVM with other fields.
    bool is_all_on_stack(JNIEnv* jni, jthread thread);

private:
    struct Field {
        const char *name, *signature;
        std::atomic<jfieldID> id;
        std::atomic<bool> is_missing;

        /// Null if that object has none.
        jfieldID in(JNIEnv* jni, jobject holder);
    };

    Field continuation_{"cont", "Ljdk/internal/vm/Continuation;"};
    Field last_chunk_{"tail", "Ljdk/internal/vm/StackChunk;"};
    Field earlier_chunk_{"parent", "Ljdk/internal/vm/StackChunk;"};
    // A chunk is empty when its top has reached its bottom, which is its size where it has no field for that.
    Field top_{"sp", "I"}, bottom_{"bottom", "I"}, size_{"size", "I"};
};

}  // namespace helper::hotspot
