#include "jvmti-map/off_heap_setup.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "jvmti-map/instances.h"
#include "jvmti-map/off_heap_hooks.h"

namespace helper::off_heap {
namespace {

constinit Redirects redirects{};

size_t unknown_size(const void* /*block*/) { return 0; }

/// HotSpot also keeps each of its threads under a key, for its signal handlers. It is made early, so it is a low one.
std::optional<pthread_key_t> find_thread_key(JNIEnv* jni) {
    constexpr pthread_key_t kFewestKeys = 128;  // musl's
    for (pthread_key_t key = 0; key < kFewestKeys; key++) {
        if (reinterpret_cast<uintptr_t>(pthread_getspecific(key)) == JavaThread(jni).address()) return key;
    }
    return std::nullopt;
}

/// Only glibc's own malloc is asked, and not with memory tags, under which the word cannot be read.
bool confirm_chunk_sizes(const Redirection& redirection) {
    constexpr uint64_t kHeaderBytes = 16;
    if (!redirection.is_allocators(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"))) return false;
    return std::ranges::all_of(std::array<size_t, 3>{1, 100, 5000}, [](size_t bytes) {
        void* block = call<void*>(real.at[kMalloc], bytes);
        const bool agrees = block != nullptr && reinterpret_cast<uintptr_t>(block) >> 56 == 0 &&
                            chunk_bytes(block) - call<size_t>(real.usable_size, block) <= kHeaderBytes;
        call<void>(real.at[kFree], block);
        return agrees;
    });
}

std::span<Redirect> plain_news() { return std::span(redirects).subspan<kFirstOfSizeFirst, kPlainNews>(); }
std::span<Redirect> plain_deletes() { return std::span(redirects).subspan<kFirstOfBlockFirst, kPlainDeletes>(); }

/// Needs a program that has no operators of its own, and proof that libstdc++'s use this allocator: glibc gives out the
/// block that it got back last. The calls also bind the operators to one another for good.
bool operators_only_pass_calls_on(void* library) {
    constexpr size_t kBytes = 40;
    // The others call these. Libraries that are built for old systems bring their own sized ones.
    const auto is_replaced = [](const char* name) { return count_definitions(name) != 1; };
    if (std::ranges::any_of(std::array{"_Znwm", "_ZdlPv", "_ZdaPv"}, is_replaced)) return false;
    const auto next_block = [](void* allocate, void* release) {
        void* block = call<void*>(allocate, kBytes);
        call<void>(release, block, kBytes);
        return block;
    };
    for (size_t index = 0; index < kPlainDeletes; index++) {
        void* allocate = dlsym(library, plain_news()[index % kPlainNews].name);
        void* release = dlsym(library, plain_deletes()[index].name);
        if (allocate == nullptr || release == nullptr) continue;
        const void* block = next_block(real.at[kMalloc], real.at[kFree]);
        if (block == nullptr || next_block(allocate, release) != block ||
            next_block(real.at[kMalloc], real.at[kFree]) != block)
            return false;
    }
    return true;
}

/// The hooks save the time of libstdc++'s plain new and delete, and call glibc themselves. The library then stays open,
/// since they call it where malloc fails.
void bypass_operators() {
    void* library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return;
    if (!operators_only_pass_calls_on(library)) return static_cast<void>(dlclose(library));
    const auto bypass = [&](Redirect& each, void* hook) {
        each = {each.name, Redirect::kWrapper, hook, nullptr, each.real};
        *each.real = dlsym(library, each.name);
    };
    for (Redirect& each : plain_news()) bypass(each, glibc_hooks().operator_new);
    for (Redirect& each : plain_deletes()) bypass(each, glibc_hooks().free);
}

/// glibc's pthread_atfork is in its static part, and calls this.
void guard_forks() {
    void* add_handlers = dlsym(RTLD_DEFAULT, "__register_atfork");
    if (add_handlers == nullptr) add_handlers = dlsym(RTLD_DEFAULT, "pthread_atfork");
    call<int>(
        add_handlers, +[] { tables.off_heap.redirection.before_fork(); },
        +[] { tables.off_heap.redirection.after_fork(); }, nullptr, nullptr);
}

}  // namespace

bool prepare_hooks(JNIEnv* jni) {
    Tracker& tracker = tables.off_heap;
    if (tracker.pid != 0) return true;
    redirects = list_redirects();
    if (jni->GetJavaVM(&tracker.java_vm) != JNI_OK ||
        !tracker.redirection.resolve(redirects, untyped(jvmti->functions->GetPhase)) ||
        pthread_key_create(&real.sampled_thread, &end_sampled_thread) != 0)
        return false;
    real.usable_size = dlsym(RTLD_DEFAULT, "malloc_usable_size");
    tracker.can_count_frees = tracker.redirection.is_allocators(real.usable_size);
    if (!tracker.can_count_frees) real.usable_size = untyped(&unknown_size);
    real.has_chunk_sizes = confirm_chunk_sizes(tracker.redirection);
    if (real.has_chunk_sizes) {
        redirects[kMalloc].hook = glibc_hooks().malloc;
        redirects[kFree].hook = glibc_hooks().free;
        bypass_operators();
    }
    tracker.thread_key = find_thread_key(jni);
    tracker.pid = getpid();
    guard_forks();
    return true;
}

}  // namespace helper::off_heap
