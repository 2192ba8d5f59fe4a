#include "jvmti-map/hotspot/continuation_fields.h"

#include <span>

namespace helper::hotspot {
namespace {

/// Unlike GetFieldID, this throws nothing where there is no such field.
HS_RARE jfieldID find_field(JNIEnv* jni, jobject holder, const char* name, const char* signature) {
    for (jclass type = jni->GetObjectClass(holder); type != nullptr; type = jni->GetSuperclass(type)) {
        JvmtiMemory<jfieldID> fields;
        jint count = 0;
        if (jvmti->GetClassFields(type, &count, fields.out()) != JVMTI_ERROR_NONE) return nullptr;
        for (jfieldID field : std::span(fields.get(), count)) {
            constexpr jint kStatic = 8;
            JvmtiMemory<char> its_name, its_signature;
            jint modifiers = kStatic;
            if (jvmti->GetFieldName(type, field, its_name.out(), its_signature.out(), nullptr) == JVMTI_ERROR_NONE &&
                strcmp(its_name.get(), name) == 0 && strcmp(its_signature.get(), signature) == 0 &&
                jvmti->GetFieldModifiers(type, field, &modifiers) == JVMTI_ERROR_NONE && (modifiers & kStatic) == 0)
                return field;
        }
    }
    return nullptr;
}

}  // namespace

jfieldID ContinuationFields::Field::in(JNIEnv* jni, jobject holder) {
    if (id == nullptr && !is_missing) is_missing = (id = find_field(jni, holder, name, signature)) == nullptr;
    return id;
}

bool ContinuationFields::is_all_on_stack(JNIEnv* jni, jthread thread) {
    // With -XX:-VMContinuations this finds Thread's own field of that name, which is null.
    jfieldID field = continuation_.in(jni, thread);
    jobject continuation = field != nullptr ? jni->GetObjectField(thread, field) : nullptr;
    if (continuation == nullptr || (field = last_chunk_.in(jni, continuation)) == nullptr) return false;
    jobject chunk = jni->GetObjectField(continuation, field);
    if (chunk == nullptr) return true;

    jfieldID earlier = earlier_chunk_.in(jni, chunk), top = top_.in(jni, chunk), bottom = bottom_.in(jni, chunk);
    if (bottom == nullptr) bottom = size_.in(jni, chunk);
    return earlier != nullptr && top != nullptr && bottom != nullptr &&
           jni->GetIntField(chunk, top) == jni->GetIntField(chunk, bottom) &&
           jni->GetObjectField(chunk, earlier) == nullptr;
}

}  // namespace helper::hotspot
