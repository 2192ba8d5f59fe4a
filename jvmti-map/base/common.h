// What all parts of the helper share. The helper has no C++ runtime: no exceptions, no constructors of globals, and
// no destructors that could run while the JVM's threads are still in a callback.
#pragma once

#include <jvmti.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ctime>

#include "bpf/protocol.h"

extern "C" JNIEXPORT hs_state heapsnoop_state __asm__(HS_STATE_SYMBOL);

// For code that few samples need. A sample runs on cold caches, so the code that all of them need should lie together.
#define HS_RARE [[gnu::cold, gnu::noinline]]

namespace helper {

/// Lives as long as the JVM: disposing of an environment races with the events that it is posting.
inline jvmtiEnv* jvmti;

inline uint64_t now_ns() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

/// Hides where a pointer came from. The compiler would otherwise call __tls_get_addr again for most uses of it.
template <typename T>
T* opaque(T* pointer) {
    asm("" : "+r"(pointer));
    return pointer;
}

inline uint64_t mix(uint64_t a, uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// A quicker hash, of which only the high bits are good.
inline uint64_t spread(uint64_t value) { return value * 0x9e3779b97f4a7c15; }

/// For a std::atomic or a std::atomic_ref.
void raise_to(auto&& atomic, auto least) {
    for (auto was = atomic.load(); was < least && !atomic.compare_exchange_weak(was, least);) {
    }
}

/// Owns memory that JVMTI has allocated.
template <typename T>
class JvmtiMemory {
public:
    JvmtiMemory() = default;
    JvmtiMemory(const JvmtiMemory&) = delete;
    JvmtiMemory& operator=(const JvmtiMemory&) = delete;
    ~JvmtiMemory() {
        if (data_ != nullptr) jvmti->Deallocate(reinterpret_cast<unsigned char*>(data_));
    }
    T** out() { return &data_; }
    T* get() const { return data_; }

private:
    T* data_ = nullptr;
};

/// Owns the local references made during its life, and keeps exceptions thrown during it from reaching Java code.
class JniScope {
public:
    explicit JniScope(JNIEnv* jni) : jni_(jni), pushed_(jni->PushLocalFrame(16) == JNI_OK) {}
    JniScope(const JniScope&) = delete;
    JniScope& operator=(const JniScope&) = delete;
    ~JniScope() {
        jni_->ExceptionClear();
        if (pushed_) jni_->PopLocalFrame(nullptr);
    }

private:
    JNIEnv* jni_;
    bool pushed_;
};

/// A local reference to a thread that has not started; null, with an exception pending, on failure.
inline jthread new_thread(JNIEnv* jni, const char* name) {
    jclass type = jni->FindClass("java/lang/Thread");
    jmethodID constructor = type != nullptr ? jni->GetMethodID(type, "<init>", "(Ljava/lang/String;)V") : nullptr;
    jstring text = constructor != nullptr ? jni->NewStringUTF(name) : nullptr;
    return text != nullptr ? jni->NewObject(type, constructor, text) : nullptr;
}

/// Returns once no pause that had begun before the call is still going on. HotSpot stops a thread that enters the VM
/// from native code until the safepoint is over, and ExceptionCheck is the cheapest JNI call that enters it.
inline void wait_out_safepoint(JNIEnv* jni) { jni->ExceptionCheck(); }

inline bool set_event(jvmtiEvent event, bool enabled) {
    return jvmti->SetEventNotificationMode(enabled ? JVMTI_ENABLE : JVMTI_DISABLE, event, nullptr) == JVMTI_ERROR_NONE;
}

}  // namespace helper
