#pragma once

#include <atomic>
#include <bitset>
#include <span>

#include "jvmti-map/off_heap/loaded_object.h"

namespace helper::off_heap {

/// A function whose callers are sent to a hook.
struct Redirect {
    enum Kind : uint8_t {
        kBasic,     // of the allocator, which must have it
        kOptional,  // of the allocator
        kDerived,   // the same, but musl makes it of a basic one
        kWrapper,   // only calls one of those, and a library may have its own in its place
        kOther,
    };

    const char* name;
    Kind kind;
    void* hook;
    void* jvm_hook;  // in its place for libjvm, unless this is null
    void** real;     // is set to null if the function is left alone

    bool is_of_allocator() const { return kind < kWrapper; }
};

/// How many of the loaded objects have a function of that name. The dynamic linker's stopgaps do not count.
int count_definitions(const char* name);

/// Points the slots through which the loaded objects call some functions at hooks, and back. It writes no code, and a
/// hook stays valid for whoever has copied its address.
class Redirection {
public:
    /// Finds the real functions. False if they are not those of one allocator. Only while no hook has ever been called.
    bool resolve(std::span<const Redirect> redirects, const void* in_libjvm);

    /// Whether the function belongs to the allocator.
    bool is_allocators(const void* function) const;

    /// For one thread. False if libjvm's calls of malloc and free could not be redirected.
    bool begin();
    void end();

    /// Redirects what was loaded or bound since the last call. For any thread; it waits only for a dlopen.
    void update();

    /// Around a fork. Listing the loaded objects takes a lock that glibc would leave locked in the child. The child
    /// calls neither, and so never updates.
    void before_fork();
    void after_fork() { forks_--; }

private:
    struct Survey {
        bool has_real = false, has_foreign = false;
    };

    bool try_to_become_busy();
    const Redirect* find(const LoadedObject::Slot& slot) const;
    void* hook_in(const LoadedObject& object, const Redirect& redirect) const;
    bool is_left_alone(const LoadedObject& object) const;
    Survey survey_allocator_slots(const LoadedObject& object) const;
    void redirect_all();
    void redirect(const LoadedObject& object, bool has_one_allocator);

    std::span<const Redirect> redirects_;
    std::bitset<256> beginnings_;  // of their names, hashed; a large library has ten thousand other slots
    const void *in_libjvm_ = nullptr, *in_allocator_ = nullptr;
    std::atomic<bool> is_on_, is_busy_;
    std::atomic<uint32_t> forks_;  // under way
    // These belong to the thread that has set `is_busy_`.
    uint64_t loads_ = 0, again_ns_ = 0, pause_ns_ = 0;
    bool is_unsettled_ = false, has_jvm_ = false;
};

}  // namespace helper::off_heap
