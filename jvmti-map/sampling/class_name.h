#pragma once

#include <atomic>

#include "jvmti-map/hotspot/memory.h"
#include "jvmti-map/sampling/address_epoch.h"

namespace helper {

/// Asking JVMTI for a class's signature costs as much as a short stack walk, so answers are kept where the collector
/// lets handles be compared without a call.
class ClassNameCache {
public:
    void prefetch(jclass type) { __builtin_prefetch(home_of(hotspot::raw_address(type))); }

    /// Only while no thread is working on a sample.
    void forget_all(JNIEnv* jni);

private:
    friend class ClassName;

    /// Written once, `type` last. The handle is weak, so the class can unload.
    struct alignas(64) Entry {
        std::atomic<jweak> type;
        uint64_t key;
        uint16_t length;
        std::atomic<bool> taken;
        char signature[109];
    };

    static constexpr size_t kHomes = 2048, kProbes = 3;

    /// By the address of the class's mirror. Once all is full of classes that have moved or gone, JVMTI is asked.
    Entry* home_of(uintptr_t mirror) { return &entries_[mix(mirror, 0) % kHomes]; }
    HS_RARE static void fill(Entry& entry, JNIEnv* jni, jclass type, const hs_text& text);

    Entry entries_[kHomes + kProbes]{};
};

/// The signature of a class.
class ClassName {
public:
    ClassName(JNIEnv* jni, jclass type, ClassNameCache& cache, AddressEpoch epoch, const PauseCounters& pauses);

    /// Valid while this lives.
    const hs_text& text() const { return text_; }

private:
    hs_text text_{};
    JvmtiMemory<char> signature_;
};

}  // namespace helper
