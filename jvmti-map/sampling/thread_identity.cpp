#include "jvmti-map/sampling/thread_identity.h"

#include <algorithm>

#include "jvmti-map/hotspot/memory.h"
#include "jvmti-map/sampling/text.h"

namespace helper {

ThreadIdentity::ThreadIdentity(JNIEnv* jni, jthread thread, const hotspot::ThreadFields& fields, LastSeen& last,
                               AddressEpoch epoch, const PauseCounters& pauses) {
    long_name_[0] = '\0';
    // A thread that is attaching allocates before it has a Thread object or a name.
    auto* name = static_cast<jstring>(thread != nullptr ? jni->GetObjectField(thread, fields.name) : nullptr);
    if (name == nullptr) {
        last = {};
        name_ = describe_text(long_name_);
        return;
    }
    const uintptr_t thread_address = hotspot::raw_address(thread);
    const uintptr_t name_address = hotspot::raw_address(name);
    if (last.epoch == epoch && last.thread_address == thread_address && last.name_address == name_address &&
        epoch.lasts(pauses)) {
        name_ = last.name;
        java_id_ = last.java_id;
        is_virtual_ = last.is_virtual;
        return;
    }
    last = {epoch, thread_address, name_address, static_cast<uint64_t>(jni->GetLongField(thread, fields.id))};
    last.is_virtual = fields.is_virtual != nullptr && fields.is_virtual(jni, thread) == JNI_TRUE;
    java_id_ = last.java_id;
    is_virtual_ = last.is_virtual;
    jni->GetStringUTFRegion(name, 0, std::min(jni->GetStringLength(name), kMaxNameChars), long_name_);
    name_ = describe_text(long_name_);
    if (name_.length < sizeof last.short_name) {
        memcpy(last.short_name, long_name_, name_.length);
        last.name = {name_.key, reinterpret_cast<uintptr_t>(last.short_name), name_.length};
    } else {
        last.name_address = 0;
    }
}

}  // namespace helper
