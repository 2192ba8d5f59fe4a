#include "jvmti-map/off_heap_hooks.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "jvmti-map/instances.h"
#include "jvmti-map/off_heap_sample.h"

namespace helper::off_heap {
namespace {

/// Arguments that a hook passes on in their registers, whether or not the function has them.
using Word = uintptr_t;

// The operators count where the allocator has its own. libstdc++'s call malloc and free. The plain ones come first.
constexpr size_t kPlainNews = 2, kPlainDeletes = 4;
constexpr std::array kSizeFirst{"_Znwm",
                                "_Znam",
                                "_ZnwmRKSt9nothrow_t",
                                "_ZnamRKSt9nothrow_t",
                                "_ZnwmSt11align_val_t",
                                "_ZnamSt11align_val_t",
                                "_ZnwmSt11align_val_tRKSt9nothrow_t",
                                "_ZnamSt11align_val_tRKSt9nothrow_t",
                                "valloc",
                                "pvalloc",
                                "mallocx"};
constexpr std::array kBlockFirst{"_ZdlPv",
                                 "_ZdaPv",
                                 "_ZdlPvm",
                                 "_ZdaPvm",
                                 "_ZdlPvRKSt9nothrow_t",
                                 "_ZdaPvRKSt9nothrow_t",
                                 "_ZdlPvSt11align_val_t",
                                 "_ZdaPvSt11align_val_t",
                                 "_ZdlPvmSt11align_val_t",
                                 "_ZdaPvmSt11align_val_t",
                                 "_ZdlPvSt11align_val_tRKSt9nothrow_t",
                                 "_ZdaPvSt11align_val_tRKSt9nothrow_t",
                                 "cfree",
                                 "free_sized",
                                 "free_aligned_sized",
                                 "dallocx",
                                 "sdallocx"};

enum Function : uint8_t {
    kMalloc,
    kFree,
    kRealloc,
    kCalloc,
    kRallocx,
    kAlignedAlloc,
    kMemalign,
    kPosixMemalign,
    kMmap64,
    kMmap,
    kMunmap,
    kMremap,
    kPthreadCreate,
    kDlsym,
    kDlclose,
    kFirstOfSizeFirst,
    kFirstOfBlockFirst = kFirstOfSizeFirst + kSizeFirst.size(),
    kFunctions = kFirstOfBlockFirst + kBlockFirst.size(),
};

/// Set before any hook is called. What malloc and free need lies in one cache line.
struct alignas(64) RealFunctions {
    bool has_chunk_sizes;
    std::array<void*, kFunctions> at;
    void* usable_size;
    pthread_key_t sampled_thread;
} real;

/// The fence keeps a CPU from loading `function` before the slot that led to the hook. On x86-64 it is no instruction.
template <typename Result, typename... Arguments>
Result call(void* const& function, Arguments... arguments) {
    std::atomic_thread_fence(std::memory_order_acquire);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

size_t unknown_size(const void* /*block*/) { return 0; }

/// glibc keeps a chunk's size, and three flags, in the word before the block.
uint64_t chunk_bytes(const void* block) { return static_cast<const uint64_t*>(block)[-1] & ~uint64_t{7}; }

/// What a block counts for in the total.
uint64_t held_bytes(const void* block) {
    return real.has_chunk_sizes ? chunk_bytes(block) : call<size_t>(real.usable_size, block);
}

ThreadSlot& own_slot() { return tables.off_heap.threads.of(ThreadSlots::this_thread()); }

ThreadSlot& count(uint64_t bytes) {
    own_slot().count(ThreadSlots::this_thread(), bytes);
    return own_slot();
}

[[gnu::noinline, gnu::flatten]] void* allocated(void* block, uint64_t size_bytes) {
    if (block == nullptr) return nullptr;
    Tracker& tracker = tables.off_heap;
    ThreadSlot& slot = count(held_bytes(block));
    // A watched block at this address was freed through a pointer that is not redirected, such as one from dlsym.
    if (tracker.mallocs.may_hold(block) && tracker.mallocs.free(block)) tracker.unseen_frees++;
    if (tables.off_heap.sampler.is_due(slot, size_bytes)) sample_block(slot, block, size_bytes, HS_SPACE_MALLOC);
    return block;
}

template <size_t kReal>
void* on_malloc(size_t size_bytes, Word second, Word third) {
    return allocated(call<void*>(real.at[kReal], size_bytes, second, third), size_bytes);
}

[[gnu::noinline, gnu::flatten]] void free_with(void* block, Word second, Word third, void* function) {
    if (block != nullptr) {
        count(-held_bytes(block));
        if (tables.off_heap.mallocs.may_hold(block)) tables.off_heap.mallocs.free(block);
    }
    call<void>(function, block, second, third);
}

template <size_t kReal>
void on_free(void* block, Word second, Word third) {
    free_with(block, second, third, real.at[kReal]);
}

// In a large program a hook has left the instruction cache by its next call. So the usual case of glibc's malloc and
// free has code of its own, which is short and lies together.

void* allocated_by_glibc(void* block, size_t size_bytes) {
    ThreadSlot& slot = own_slot();
    if (!tables.off_heap.mallocs.has_none_near(block) || !slot.is_owned_by(ThreadSlots::this_thread()) ||
        tables.off_heap.sampler.is_due(slot, size_bytes)) [[unlikely]]
        return allocated(block, size_bytes);
    slot.count_as_owner(chunk_bytes(block));
    return block;
}

[[gnu::flatten, gnu::section(".text.glibc_hooks"), gnu::aligned(64)]] void* on_glibc_malloc(size_t size_bytes) {
    void* block = call<void*>(real.at[kMalloc], size_bytes);
    if (block == nullptr) [[unlikely]]
        return nullptr;
    return allocated_by_glibc(block, size_bytes);
}

/// Where malloc fails, the operator itself runs the program's handler or throws.
[[gnu::flatten, gnu::section(".text.glibc_hooks"), gnu::aligned(64)]] void* on_glibc_new(size_t size_bytes) {
    void* block = call<void*>(real.at[kMalloc], size_bytes);
    if (block == nullptr) [[unlikely]]
        return call<void*>(real.at[kFirstOfSizeFirst], size_bytes);
    return allocated_by_glibc(block, size_bytes);
}

[[gnu::flatten, gnu::section(".text.glibc_hooks"), gnu::aligned(64)]] void on_glibc_free(void* block) {
    if (block == nullptr) return;
    ThreadSlot& slot = own_slot();
    if (!tables.off_heap.mallocs.has_none_near(block) || !slot.is_owned_by(ThreadSlots::this_thread())) [[unlikely]]
        return on_free<kFree>(block, 0, 0);
    slot.count_as_owner(-chunk_bytes(block));
    call<void>(real.at[kFree], block);
}

template <size_t kReal>
void* on_realloc(void* block, size_t size_bytes, Word third) {
    const uint64_t old_bytes = block != nullptr ? held_bytes(block) : 0;
    void* moved = nullptr;
    const auto resize = [&] {
        moved = call<void*>(real.at[kReal], block, size_bytes, third);
        const bool is_freed = moved != nullptr || size_bytes == 0;
        if (is_freed) count(-old_bytes);
        return is_freed;
    };
    if (tables.off_heap.mallocs.may_hold(block)) {
        tables.off_heap.mallocs.free_if(block, resize);
    } else {
        resize();
    }
    return allocated(moved, size_bytes);
}

void* on_calloc(size_t items, size_t item_bytes) {
    return allocated(call<void*>(real.at[kCalloc], items, item_bytes), items * item_bytes);
}

template <size_t kReal>
void* on_memalign(size_t alignment, size_t size_bytes) {
    return allocated(call<void*>(real.at[kReal], alignment, size_bytes), size_bytes);
}

int on_posix_memalign(void** block, size_t alignment, size_t size_bytes) {
    const int error = call<int>(real.at[kPosixMemalign], block, alignment, size_bytes);
    if (error == 0) allocated(*block, size_bytes);
    return error;
}

/// libjvm reserves and commits ranges on its own, and is left out of the total, which could not tell one from the
/// other.
enum class Caller : uint8_t { kLibrary, kJvm };

uint64_t whole_pages(uint64_t bytes) {
    const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
    return (bytes + page_bytes - 1) & -page_bytes;
}

void unmapped(const void* start, uint64_t bytes, uint64_t last_id) {
    tables.off_heap.mappings.unmap(reinterpret_cast<uintptr_t>(start), whole_pages(bytes), last_id);
}

void mapped(ThreadSlot& slot, const void* start, uint64_t bytes) {
    if (tables.off_heap.sampler.is_due(slot, bytes)) sample_mapping(slot, start, bytes);
}

/// ZGC maps its heap from a file, and so does class data sharing with its archive.
bool is_java_heap(const void* start, int flags) {
    const auto address = reinterpret_cast<uintptr_t>(start);
    return (flags & MAP_ANONYMOUS) == 0 ||
           (address >= tables.off_heap.heap_start && address < tables.off_heap.heap_end);
}

template <size_t kReal, Caller kCaller>
void* on_mmap(void* wish, size_t bytes, int protection, int flags, int fd, off_t offset) {
    void* start = call<void*>(real.at[kReal], wish, bytes, protection, flags, fd, offset);
    if (start == MAP_FAILED || (kCaller == Caller::kJvm && is_java_heap(start, flags))) return start;
    unmapped(start, bytes, UINT64_MAX);
    ThreadSlot& slot = count(kCaller == Caller::kLibrary && (flags & MAP_FIXED) == 0 ? whole_pages(bytes) : 0);
    if (protection != PROT_NONE) mapped(slot, start, whole_pages(bytes));
    return start;
}

template <Caller kCaller>
int on_munmap(void* start, size_t bytes) {
    const uint64_t last_id = instances.filter.last_id;
    const int result = call<int>(real.at[kMunmap], start, bytes);
    if (result != 0) return result;
    unmapped(start, bytes, last_id);
    if (kCaller == Caller::kLibrary) count(-whole_pages(bytes));
    return result;
}

void* on_mremap(void* old_start, size_t old_bytes, size_t bytes, int flags, void* wish) {
    const uint64_t last_id = instances.filter.last_id;
    std::atomic_thread_fence(std::memory_order_acquire);
    void* start = reinterpret_cast<decltype(&mremap)>(real.at[kMremap])(old_start, old_bytes, bytes, flags, wish);
    if (start == MAP_FAILED) return start;
    unmapped(old_start, old_bytes, last_id);
    unmapped(start, bytes, UINT64_MAX);
    mapped(count(whole_pages(bytes) - whole_pages(old_bytes)), start, whole_pages(bytes));
    return start;
}

/// libc maps a thread's stack where no hook sees it. So this stands for the stack, until the thread ends.
struct SampledThread {
    void* (*run)(void*);
    void* argument;

    static void* start(void* own) {
        pthread_setspecific(real.sampled_thread, own);
        return static_cast<SampledThread*>(own)->run(static_cast<SampledThread*>(own)->argument);
    }
    static void end(void* own) {
        tables.off_heap.mallocs.free(own);
        free(own);
    }
};

size_t stack_bytes_of(const pthread_attr_t* attributes) {
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    size_t bytes = 0;
    pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return bytes;
}

int on_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
    Tracker& tracker = tables.off_heap;
    const size_t stack_bytes = stack_bytes_of(attributes);
    tracker.started_threads++;
    tracker.started_stack_bytes += stack_bytes;
    ThreadSlot& slot = count(0);
    auto* sampled = static_cast<SampledThread*>(
        tables.off_heap.sampler.is_due(slot, stack_bytes) ? malloc(sizeof(SampledThread)) : nullptr);
    if (sampled == nullptr) return call<int>(real.at[kPthreadCreate], thread, attributes, run, argument);
    *sampled = {run, argument};
    sample_block(slot, sampled, stack_bytes, HS_SPACE_MMAP);
    const int error = call<int>(real.at[kPthreadCreate], thread, attributes, &SampledThread::start, sampled);
    if (error != 0) SampledThread::end(sampled);
    return error;
}

/// The JVM looks a symbol up before it first calls into a library that it has loaded.
void* on_jvm_dlsym(void* library, const char* name) {
    const int callers_errno = errno;
    tables.off_heap.redirection.update();
    errno = callers_errno;
    return call<void*>(real.at[kDlsym], library, name);
}

int on_dlclose(void* library) {
    const auto tell_loaders = [] {
        raise_to(std::atomic_ref(heapsnoop_state.id_at_dlclose), ++instances.filter.last_id);
    };
    tell_loaders();
    const int result = call<int>(real.at[kDlclose], library);
    tell_loaders();
    return result;
}

constinit std::array<Redirect, kFunctions> redirects{};

void* untyped(auto* function) { return reinterpret_cast<void*>(function); }

template <size_t... kSizeIndex, size_t... kBlockIndex>
void list_redirects(std::index_sequence<kSizeIndex...> /*unused*/, std::index_sequence<kBlockIndex...> /*unused*/) {
    using enum Redirect::Kind;
    using enum Caller;
    redirects = {{
        {"malloc", kBasic, untyped(&on_malloc<kMalloc>), nullptr, &real.at[kMalloc]},
        {"free", kBasic, untyped(&on_free<kFree>), nullptr, &real.at[kFree]},
        {"realloc", kBasic, untyped(&on_realloc<kRealloc>), nullptr, &real.at[kRealloc]},
        {"aligned_alloc", kOptional, untyped(&on_memalign<kAlignedAlloc>), nullptr, &real.at[kAlignedAlloc]},
        {"rallocx", kOptional, untyped(&on_realloc<kRallocx>), nullptr, &real.at[kRallocx]},
        {"calloc", kDerived, untyped(&on_calloc), nullptr, &real.at[kCalloc]},
        {"memalign", kDerived, untyped(&on_memalign<kMemalign>), nullptr, &real.at[kMemalign]},
        {"posix_memalign", kDerived, untyped(&on_posix_memalign), nullptr, &real.at[kPosixMemalign]},
        {"mmap", kOther, untyped(&on_mmap<kMmap, kLibrary>), untyped(&on_mmap<kMmap, kJvm>), &real.at[kMmap]},
        {"mmap64", kOther, untyped(&on_mmap<kMmap64, kLibrary>), untyped(&on_mmap<kMmap64, kJvm>), &real.at[kMmap64]},
        {"munmap", kOther, untyped(&on_munmap<kLibrary>), untyped(&on_munmap<kJvm>), &real.at[kMunmap]},
        {"mremap", kOther, untyped(&on_mremap), nullptr, &real.at[kMremap]},
        {"pthread_create", kOther, untyped(&on_pthread_create), nullptr, &real.at[kPthreadCreate]},
        {"dlsym", kOther, nullptr, untyped(&on_jvm_dlsym), &real.at[kDlsym]},
        {"dlclose", kOther, untyped(&on_dlclose), nullptr, &real.at[kDlclose]},
        {kSizeFirst[kSizeIndex], kDerived, untyped(&on_malloc<kFirstOfSizeFirst + kSizeIndex>), nullptr,
         &real.at[kFirstOfSizeFirst + kSizeIndex]}...,
        {kBlockFirst[kBlockIndex], kOptional, untyped(&on_free<kFirstOfBlockFirst + kBlockIndex>), nullptr,
         &real.at[kFirstOfBlockFirst + kBlockIndex]}...,
    }};
}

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

/// libstdc++'s plain new and delete only pass a call on, so the hooks save that time and call glibc themselves. That
/// needs a program that has no operators of its own, and proof that they use this allocator: glibc gives out the block
/// that it got back last. The calls also bind the operators to one another for good.
void bypass_operators() {
    constexpr size_t kBytes = 40;
    void* library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    const auto news = std::span(redirects).subspan<kFirstOfSizeFirst, kPlainNews>();
    const auto deletes = std::span(redirects).subspan<kFirstOfBlockFirst, kPlainDeletes>();
    // The others call these. Libraries that are built for old systems bring their own sized ones.
    const auto is_replaced = [](const char* name) { return count_definitions(name) != 1; };
    if (library == nullptr || std::ranges::any_of(std::array{"_Znwm", "_ZdlPv", "_ZdaPv"}, is_replaced)) return;
    const auto next_block = [](void* allocate, void* release) {
        void* block = call<void*>(allocate, kBytes);
        call<void>(release, block, kBytes);
        return block;
    };
    for (size_t index = 0; index < kPlainDeletes; index++) {
        void *allocate = dlsym(library, news[index % kPlainNews].name), *release = dlsym(library, deletes[index].name);
        if (allocate == nullptr || release == nullptr) continue;
        const void* block = next_block(real.at[kMalloc], real.at[kFree]);
        if (block == nullptr || next_block(allocate, release) != block ||
            next_block(real.at[kMalloc], real.at[kFree]) != block)
            return;
    }
    const auto bypass = [&](Redirect& each, void* hook) {
        each = {each.name, Redirect::kWrapper, hook, nullptr, each.real};
        *each.real = dlsym(library, each.name);
    };
    for (Redirect& each : news) bypass(each, untyped(&on_glibc_new));
    for (Redirect& each : deletes) bypass(each, untyped(&on_glibc_free));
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
    list_redirects(std::make_index_sequence<kSizeFirst.size()>(), std::make_index_sequence<kBlockFirst.size()>());
    if (jni->GetJavaVM(&tracker.java_vm) != JNI_OK ||
        !tracker.redirection.resolve(redirects, untyped(jvmti->functions->GetPhase)) ||
        pthread_key_create(&real.sampled_thread, &SampledThread::end) != 0)
        return false;
    real.usable_size = dlsym(RTLD_DEFAULT, "malloc_usable_size");
    tracker.can_count_frees = tracker.redirection.is_allocators(real.usable_size);
    if (!tracker.can_count_frees) real.usable_size = untyped(&unknown_size);
    real.has_chunk_sizes = confirm_chunk_sizes(tracker.redirection);
    if (real.has_chunk_sizes) {
        redirects[kMalloc].hook = untyped(&on_glibc_malloc);
        redirects[kFree].hook = untyped(&on_glibc_free);
        bypass_operators();
    }
    tracker.thread_key = find_thread_key(jni);
    tracker.pid = getpid();
    guard_forks();
    return true;
}

}  // namespace helper::off_heap
