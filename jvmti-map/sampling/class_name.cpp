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

/// The handle's slot would be one more cold cache line, so it is read once between two pauses.
bool ClassNameCache::Entry::has_mirror(uintptr_t mirror, uint64_t sequence, const PauseCounters& pauses) {
    const uint64_t sighting = mix(mirror, sequence);
    if (last_sighting.load(std::memory_order_relaxed) == sighting) return pauses.is_still_at(sequence);
    if (hotspot::raw_address(type) != mirror || !pauses.is_still_at(sequence)) return false;
    last_sighting.store(sighting, std::memory_order_relaxed);
    return true;
}

ClassName::ClassName(JNIEnv* jni, jclass type, ClassNameCache& cache, const PauseCounters& pauses) {
    const uint64_t sequence = pauses.sequence();
    const uintptr_t mirror = hotspot::raw_address(type);
    ClassNameCache::Entry* vacant = nullptr;
    if (sequence % 2 == 0 && heap::tracking() == heap::Tracking::kInPause) {
        ClassNameCache::Entry* first = cache.home_of(mirror);
        for (ClassNameCache::Entry* entry = first; entry != first + ClassNameCache::kProbes && vacant == nullptr;
             entry++) {
            if (entry->type == nullptr) {
                vacant = entry;
            } else if (entry->has_mirror(mirror, sequence, pauses)) {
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
        entry.last_sighting = 0;
        entry.taken = false;
    }
}

}  // namespace helper
