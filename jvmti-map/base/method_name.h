#pragma once

#include "jvmti-map/base/common.h"

namespace helper {

/// The names of a method that cannot be unloaded meanwhile: one on this thread's stack, or the subject of its event.
/// What JVMTI does not know is empty.
class MethodName {
public:
    MethodName(JNIEnv* jni, jmethodID method) {
        jclass holder = nullptr;
        jvmti->GetMethodName(method, name_.out(), nullptr, nullptr);
        if (jvmti->GetMethodDeclaringClass(method, &holder) != JVMTI_ERROR_NONE) return;
        jvmti->GetClassSignature(holder, signature_.out(), nullptr);
        jvmti->GetSourceFileName(holder, file_.out());
        jni->DeleteLocalRef(holder);
    }

    const char* class_signature() const { return or_empty(signature_); }
    const char* name() const { return or_empty(name_); }
    const char* file() const { return or_empty(file_); }

private:
    static const char* or_empty(const JvmtiMemory<char>& text) { return text.get() != nullptr ? text.get() : ""; }

    JvmtiMemory<char> signature_, name_, file_;
};

}  // namespace helper
