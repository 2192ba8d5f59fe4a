#pragma once

#include "jvmti-map/base/common.h"

namespace helper::hotspot {

/// How to ask a java.lang.Thread who it is, without running Java code.
struct ThreadFields {
    jfieldID name, id;
    jboolean (*is_virtual)(JNIEnv*, jobject);  // null in a JVM without virtual threads

    bool find(JNIEnv* jni) {
        const JniScope scope(jni);
        // IsVirtualThread follows GetModule in the function table from JNI 19 on. The build's headers may be older.
        constexpr jint kJniVersion19 = 0x130000;
        if (jni->GetVersion() >= kJniVersion19) {
            is_virtual = reinterpret_cast<const decltype(is_virtual)*>(&jni->functions->GetModule)[1];
        }
        jclass type = jni->FindClass("java/lang/Thread");
        name = type != nullptr ? jni->GetFieldID(type, "name", "Ljava/lang/String;") : nullptr;
        id = name != nullptr ? jni->GetFieldID(type, "tid", "J") : nullptr;
        return id != nullptr;
    }
};

}  // namespace helper::hotspot
