#include "jvmti-map/off_heap_sample.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>

#include "jvmti-map/allocation.h"
#include "jvmti-map/instances.h"
#include "jvmti-map/sampling/chance.h"
#include "jvmti-map/sampling/native_frame.h"
#include "jvmti-map/sampling/text.h"

namespace helper::off_heap {
namespace {

constexpr uint64_t kHugeBlockBytes = 32 << 20;  // it may be what the JVM is killed for

/// For a thread that the JVM does not know. libc puts a thread's own data above its stack, except for the first thread.
uint64_t readable_stack_end() {
    constexpr uint64_t kLargestStackBytes = 256 << 20, kSmallestPageBytes = 4096;
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const uintptr_t own_data = ThreadSlots::this_thread();
    return own_data - here < kLargestStackBytes ? own_data : (here | (kSmallestPageBytes - 1)) + 1;
}

/// The thread's name is the kernel's. A sample waits only if the JVM says where its stack lies.
void sample(ThreadSlot& slot, uint64_t size_bytes, hs_space space, auto watch) {
    Tracker& tracker = tables.off_heap;
    const std::optional<ByteSampler::Weight> weight = tracker.sampler.weigh(slot, size_bytes);
    if (!weight || OwnAllocations::is_under_way(slot) || getpid() != tracker.pid) return;
    const int callers_errno = errno;
    char thread_name[16] = {};
    prctl(PR_GET_NAME, thread_name);
    hs_alloc alloc{.object = {.id = ++instances.filter.last_id,
                              .time_ns = now_ns(),
                              .size_bytes = size_bytes,
                              .weight_bytes = to_bytes(weight->bytes),
                              .space = static_cast<uint8_t>(space)},
                   .priority_bytes = to_bytes(weight->priority_bytes),
                   .type = describe_text(space == HS_SPACE_MALLOC ? "malloc" : "mmap"),
                   .thread_name = describe_text(thread_name),
                   .native = own_native_frame()};
    allocation::read_epochs(alloc);
    // On a thread that the JVM has never seen, GetEnv would allocate its thread-local storage.
    const bool may_be_jvms = !tracker.thread_key || pthread_getspecific(*tracker.thread_key) != nullptr;
    JNIEnv* jni = nullptr;
    const bool is_jvms =
        may_be_jvms && tracker.java_vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) == JNI_OK;
    if (is_jvms) {
        JavaThread(jni).read_anchor(alloc);
    } else {
        alloc.stack_end = readable_stack_end();
    }
    watch(alloc, [&] {
        is_jvms ? instances.batcher.post(alloc, instances.pauses, weight->like_samples) : fire_sample(alloc);
    });
    instances.pauses.sampled.store(true, std::memory_order_relaxed);
    if (size_bytes >= kHugeBlockBytes || tracker.mallocs.is_crowded() || tracker.mappings.is_crowded()) {
        tracker.is_urgent = true;
        instances.wakeup.send();
    }
    errno = callers_errno;
}

}  // namespace

HS_RARE void sample_block(ThreadSlot& slot, const void* block, uint64_t size_bytes, hs_space space) {
    sample(slot, size_bytes, space,
           [&](hs_alloc& alloc, auto announce) { tables.off_heap.mallocs.watch(block, alloc, announce); });
}

HS_RARE void sample_mapping(ThreadSlot& slot, const void* start, uint64_t size_bytes) {
    sample(slot, size_bytes, HS_SPACE_MMAP, [&](hs_alloc& alloc, auto announce) {
        tables.off_heap.mappings.watch(reinterpret_cast<uintptr_t>(start), alloc, announce);
    });
}

}  // namespace helper::off_heap
