#include "jvmti-map/off_heap_hooks.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "jvmti-map/instances.h"
#include "jvmti-map/off_heap_sample.h"

namespace helper::off_heap {
namespace {

/// Arguments that a hook passes on in their registers, whether or not the function has them.
using Word = uintptr_t;

/// The total has a block whose free is unseen for ever. This is about what the sample of one stands for.
constexpr uint64_t kUnseenFreeBytes = 1 << 20;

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
    if (tracker.mallocs.may_hold(block) && tracker.mallocs.free(block)) tracker.doubtful_bytes += kUnseenFreeBytes;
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
    // A reservation is in the total and has no sample. What is committed in one has a sample, and adds nothing.
    if (kCaller == Caller::kLibrary && (protection == PROT_NONE || (flags & MAP_FIXED) != 0))
        tables.off_heap.doubtful_bytes += bytes;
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
    if (error != 0) end_sampled_thread(sampled);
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

template <size_t... kSizeIndex, size_t... kBlockIndex>
Redirects redirects_of(std::index_sequence<kSizeIndex...> /*unused*/, std::index_sequence<kBlockIndex...> /*unused*/) {
    using enum Redirect::Kind;
    using enum Caller;
    return {{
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

}  // namespace

Redirects list_redirects() {
    return redirects_of(std::make_index_sequence<kSizeFirst.size()>(), std::make_index_sequence<kBlockFirst.size()>());
}

GlibcHooks glibc_hooks() { return {untyped(&on_glibc_malloc), untyped(&on_glibc_new), untyped(&on_glibc_free)}; }

void end_sampled_thread(void* own) {
    tables.off_heap.mallocs.free(own);
    free(own);
}

}  // namespace helper::off_heap
