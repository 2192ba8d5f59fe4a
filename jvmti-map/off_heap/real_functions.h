// The functions that are redirected, and how a hook calls the real one.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace helper::off_heap {

// The operators count where the allocator has its own. libstdc++'s call malloc and free. The plain ones come first.
inline constexpr size_t kPlainNews = 2, kPlainDeletes = 4;
inline constexpr std::array kSizeFirst{"_Znwm",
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
inline constexpr std::array kBlockFirst{"_ZdlPv",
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
};
inline constinit RealFunctions real{};

/// The fence keeps a CPU from loading `function` before the slot that led to the hook. On x86-64 it is no instruction.
template <typename Result, typename... Arguments>
Result call(void* const& function, Arguments... arguments) {
    std::atomic_thread_fence(std::memory_order_acquire);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void* untyped(auto* function) { return reinterpret_cast<void*>(function); }

/// glibc keeps a chunk's size, and three flags, in the word before the block.
inline uint64_t chunk_bytes(const void* block) { return static_cast<const uint64_t*>(block)[-1] & ~uint64_t{7}; }

}  // namespace helper::off_heap
