#pragma once

#include "jvmti-map/common.h"

namespace helper {

/// The signature of a class. Asking JVMTI costs as much as a short stack walk, so answers are kept where the collector
/// lets handles be compared without a call.
class ClassName {
public:
    ClassName(JNIEnv* jni, jclass type);

    static void prefetch(jclass type);

    /// Valid while this lives.
    const hs_text& text() const { return text_; }

    /// Only while no thread is working on a sample.
    static void forget_all(JNIEnv* jni);

private:
    hs_text text_{};
    JvmtiMemory<char> signature_;
};

}  // namespace helper
