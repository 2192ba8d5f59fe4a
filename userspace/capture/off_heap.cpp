#include "capture/off_heap.h"

#include <sys/stat.h>

#include "hotspot/heap/heap_extent.h"

namespace heapsnoop::capture {
namespace {

/// Where that is unknown, all of the JVM's own mappings may be its heap.
hotspot::Range heap_range(const target::Jvm& jvm) {
    constexpr hotspot::Range kZAddresses{uint64_t{1} << 42, uint64_t{5} << 44};
    const auto layout = jvm.confirm([&](vmstructs::Lookup& in) { return hotspot::HeapLayout::read(in, jvm.flags()); });
    if (!layout) return {0, UINT64_MAX};
    return layout->z.kind != hotspot::ZKind::kNone ? kZAddresses : layout->reserved;
}

/// A finer interval is a wish for more samples.
uint32_t samples_per_second(const Options& options) {
    constexpr uint64_t kAtDefaultInterval = 50;
    if (options.samples_per_second != 0) return options.samples_per_second;
    return kAtDefaultInterval * std::max<uint64_t>(HS_DEFAULT_INTERVAL_BYTES / options.interval_bytes, 1);
}

}  // namespace

hs_request off_heap_request(const Options& options, const target::Jvm& jvm) {
    if (!options.off_heap) return {};
    const hotspot::Range heap = heap_range(jvm);
    return {.off_heap_interval_bytes = static_cast<uint32_t>(options.interval_bytes),
            .off_heap_samples_per_second = samples_per_second(options),
            .heap_start = heap.start,
            .heap_end = heap.end};
}

uint64_t OffHeapTotals::bytes(uint64_t net_bytes, uint64_t doubtful_bytes) {
    constexpr uint64_t kLargestStackBytes = 1 << 30, kNoiseBytes = 4 << 20;
    constexpr int64_t kLeastBytes = 1 << 20;
    // The directory has a link for each thread. Once the JVM has ended, the last figures stay.
    if (struct stat tasks{}; fstatat(helper_.process().directory(), "task", &tasks, 0) == 0 && tasks.st_nlink > 3) {
        threads_ = static_cast<int64_t>(tasks.st_nlink);
        stack_bytes_ = static_cast<int64_t>(std::min<uint64_t>(helper_.state().thread_stack_bytes, kLargestStackBytes));
    }
    if (!origin_) {
        const auto status = target::ProcessStatus::of(helper_.process().pid());
        origin_ = {net_bytes, doubtful_bytes, status ? status->rss_bytes : 0, threads_};
    }
    const auto bytes = static_cast<int64_t>(origin_->resident_bytes + net_bytes - origin_->net_bytes +
                                            (threads_ - origin_->threads) * stack_bytes_);
    // Older mappings that were not resident can take it below zero.
    if (bytes >= kLeastBytes && doubtful_bytes - origin_->doubtful_bytes < kNoiseBytes) return bytes;
    origin_.reset();
    return 0;
}

}  // namespace heapsnoop::capture
