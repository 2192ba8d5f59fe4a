#include "jvmti-map/off_heap/tracker.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>

#include "jvmti-map/allocation.h"
#include "jvmti-map/instances.h"
#include "jvmti-map/off_heap/hooks.h"
#include "jvmti-map/sampling/chance.h"
#include "jvmti-map/sampling/text.h"

namespace helper::off_heap {
namespace {

constexpr uint64_t kReportPeriodNs = 200'000'000;
constexpr uint64_t kHugeBlockBytes = 32 << 20;  // it may be what the JVM is killed for

/// For a thread that the JVM does not know. libc puts a thread's own data above its stack, except for the first thread.
uint64_t readable_stack_end() {
    constexpr uint64_t kLargestStackBytes = 256 << 20, kSmallestPageBytes = 4096;
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const uintptr_t own_data = ThreadSlots::this_thread();
    return own_data - here < kLargestStackBytes ? own_data : (here | (kSmallestPageBytes - 1)) + 1;
}

}  // namespace

void Tracker::Demand::add(const hs_request& held) {
    if (held.off_heap_interval_bytes == 0) return;
    interval_bytes = std::min(interval_bytes != 0 ? interval_bytes : UINT32_MAX, held.off_heap_interval_bytes);
    samples_per_second = std::max(samples_per_second, held.off_heap_samples_per_second);
    heap_start = held.heap_start;
    heap_end = held.heap_end;
}

bool Tracker::configure(JNIEnv* jni, const Demand& demand) {
    const bool is_wanted = demand.interval_bytes != 0;
    if (is_wanted && pid_ == 0) {
        if (jni->GetJavaVM(&java_vm_) != JNI_OK || !prepare_hooks(redirection)) return false;
        pid_ = getpid();
    }
    if (pid_ == 0) return true;
    if (is_wanted) {
        heap_start = demand.heap_start;
        heap_end = demand.heap_end;
    }
    const bool was_on = std::exchange(is_on_, is_wanted);
    if (is_wanted && !was_on) is_on_ = redirection.begin();
    if (!is_on_ && (was_on || is_wanted)) redirection.end();
    // Only now, since the frees of a sample must be seen.
    const uint32_t interval_bytes = is_on_ ? demand.interval_bytes : 0;
    mallocs.configure(interval_bytes);
    mappings.configure(interval_bytes);
    sampler.configure(interval_bytes, demand.samples_per_second);
    heapsnoop_state.off_heap_watched = mallocs.size() + mappings.size();
    return is_on_ == is_wanted;
}

void Tracker::report(ChangeReporter& reporter) {
    if (!is_on_) return;
    reported_ns_ = now_ns();
    const uint64_t net_bytes = threads.sum_bytes();
    mallocs.report_frees(reporter);
    mappings.report_frees(reporter);
    mappings.report_unmapped_parts(reporter);
    mallocs.balance(reporter);
    mappings.balance(reporter);
    heapsnoop_state.thread_stack_bytes = started_stack_bytes / std::max<uint64_t>(started_threads, 1);
    reporter.report_off_heap_total({.kind = HS_GC_OFF_HEAP_TOTAL,
                                    .forced = can_count_frees(),
                                    .start_ns = reported_ns_,
                                    .heap_used_bytes = net_bytes});
}

void Tracker::report_if_due(ChangeReporter& reporter) {
    if (!is_on_) return;
    const uint64_t now = now_ns();
    if (is_urgent_.exchange(false) || now - reported_ns_ >= kReportPeriodNs) report(reporter);
    sampler.refill(now);
    redirection.update();
}

void Tracker::list(ChangeBatch& batch) {
    mallocs.list(batch);
    mappings.list(batch);
}

/// The stack is walked at once, since the loader needs a copy of its native part, and the thread's name is the
/// kernel's.
void Tracker::sample(ThreadSlot& slot, uint64_t size_bytes, hs_space space, auto watch) {
    const std::optional<ByteSampler::Weight> weight = sampler.weigh(slot, size_bytes);
    if (!weight || getpid() != pid_) return;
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
                   .thread_name = describe_text(thread_name)};
    allocation::read_epochs(alloc);
    if (JNIEnv* jni = nullptr; java_vm_->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) == JNI_OK) {
        JavaThread(jni).read_anchor(alloc);
    } else {
        alloc.stack_end = readable_stack_end();
    }
    watch(alloc, [&] { fire_sample(heapsnoop_probe_off_heap_alloc, alloc); });
    instances.pauses.sampled.store(true, std::memory_order_relaxed);
    if (size_bytes >= kHugeBlockBytes || mallocs.is_crowded() || mappings.is_crowded()) {
        is_urgent_ = true;
        instances.wakeup.send();
    }
    errno = callers_errno;
}

HS_RARE void Tracker::sample_block(ThreadSlot& slot, const void* block, uint64_t size_bytes, hs_space space) {
    sample(slot, size_bytes, space, [&](hs_alloc& alloc, auto announce) { mallocs.watch(block, alloc, announce); });
}

HS_RARE void Tracker::sample_mapping(ThreadSlot& slot, const void* start, uint64_t size_bytes) {
    sample(slot, size_bytes, HS_SPACE_MMAP, [&](hs_alloc& alloc, auto announce) {
        mappings.watch(reinterpret_cast<uintptr_t>(start), alloc, announce);
    });
}

}  // namespace helper::off_heap
