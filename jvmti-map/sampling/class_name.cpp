#include "jvmti-map/sampling/class_name.h"

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/sampling/text.h"

namespace helper {

void ClassNameCache::fill(Entry& entry, JNIEnv* jni, jclass type, const hs_text& text) {
    if (text.length >= sizeof entry.signature || entry.taken.exchange(true)) return;
    entry.key = text.key;
    entry.length = static_cast<uint16_t>(text.length);
    memcpy(entry.signature, reinterpret_cast<const char*>(text.address), text.length);
    entry.signature[text.length] = '\0';
    entry.type = jni->NewWeakGlobalRef(type);
    if (entry.type == nullptr) jni->ExceptionClear();
}

ClassName::ClassName(JNIEnv* jni, jclass type, ClassNameCache& cache, AddressEpoch epoch, const PauseCounters& pauses) {
    const uintptr_t mirror = hotspot::raw_address(type);
    ClassNameCache::Entry* vacant = nullptr;
    if (heap::tracking() == heap::Tracking::kInPause && epoch.lasts(pauses)) {
        ClassNameCache::Entry* first = cache.home_of(mirror);
        for (ClassNameCache::Entry* entry = first; entry != first + ClassNameCache::kProbes && vacant == nullptr;
             entry++) {
            jweak known = entry->type;
            if (known == nullptr) {
                vacant = entry;
            } else if (hotspot::raw_address(known) == mirror && epoch.lasts(pauses)) {
                text_ = {entry->key, reinterpret_cast<uintptr_t>(entry->signature), entry->length};
                return;
            }
        }
    }
    jvmti->GetClassSignature(type, signature_.out(), nullptr);
    text_ = describe_text(signature_.get() != nullptr ? signature_.get() : "");
    if (vacant != nullptr) ClassNameCache::fill(*vacant, jni, type, text_);
}

void ClassNameCache::forget_all(JNIEnv* jni) {
    for (Entry& entry : entries_) {
        if (!entry.taken) continue;
        jni->DeleteWeakGlobalRef(entry.type.exchange(nullptr));
        entry.taken = false;
    }
}

}  // namespace helper
