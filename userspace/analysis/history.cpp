#include "analysis/history.h"

#include <algorithm>
#include <bit>

namespace heapsnoop::analysis {

using events::Gauges;

void History::add(const events::Start& event) {
    start = event;
    reach(start.segment_ns);
    if (start.interval_bytes == 1) start.interval_bytes = 0;  // both take every object
    coarseness = live_coarseness = Coarseness(start.interval_bytes);
}

void History::add_block(const Weighted& sample) {
    const size_t index = std::bit_width(sample.size_bytes);
    if (index >= blocks_by_size.size()) blocks_by_size.resize(index + 1);
    blocks_by_size[index].add(sample);
}

uint64_t History::interval_for_blocks_of(uint64_t size_bytes) const {
    const size_t index = std::bit_width(size_bytes);
    return index < blocks_by_size.size() ? blocks_by_size[index].mean_interval_bytes() : 0;
}

void History::add_collection(const NumberedCollection& collection) {
    reach(collection.start_ns + collection.pause_ns);
    advance(collection);
    has_lost_total |= is_off_heap && collection.heap_used_bytes == kTotalIsLost;
    if (!ages_objects(collection)) return;
    constexpr uint64_t kPromptNs = 1'000'000'000;
    begins_with_forced_gc |= collection.forced && collection.young_horizon_ns <= start.segment_ns + kPromptNs;
    if (const uint64_t bytes = collection.heap_used_bytes)
        least_heap_used_bytes = least_heap_used_bytes == 0 ? bytes : std::min(least_heap_used_bytes, bytes);
    first_collection_ns = std::min(first_collection_ns, collection.start_ns);
    last_collection = collection;
    ++collections;
}

void History::add_past_collection(const NumberedCollection& past) {
    first_collection_ns = 0;
    advance(past);
}

void History::add(const Gauges& gauges) {
    reach(gauges.time_ns);
    for (const auto gauge :
         {&Gauges::heap_used_bytes, &Gauges::heap_committed_bytes, &Gauges::metaspace_bytes, &Gauges::threads,
          &Gauges::rss_bytes, &Gauges::cgroup_used_bytes, &Gauges::cgroup_limit_bytes}) {
        if (first_gauges.*gauge == 0) first_gauges.*gauge = gauges.*gauge;
        if (gauges.*gauge != 0) last_gauges.*gauge = gauges.*gauge;
    }
    // For this one, 0 is also the usual value.
    if (gauge_readings++ == 0) first_gauges.cgroup_oom_kills = gauges.cgroup_oom_kills;
    last_gauges.cgroup_oom_kills = std::max(last_gauges.cgroup_oom_kills, gauges.cgroup_oom_kills);
    peak_heap_committed_bytes = std::max(peak_heap_committed_bytes, gauges.heap_committed_bytes);
    for (const auto count : {&Gauges::classes, &Gauges::class_loaders}) {
        if (first_gauges.*count == 0) first_gauges.*count = gauges.*count;
        if (gauges.*count != 0) last_gauges.*count = gauges.*count;
    }
    if (!first_gauges.resident.is_known()) first_gauges.resident = gauges.resident;
    if (gauges.resident.is_known()) last_gauges.resident = gauges.resident;

    if (gauges.allocated_bytes != 0) {
        last_gauges.allocated_bytes = gauges.allocated_bytes;
        counted = allocated;
        counted_ns = gauges.time_ns;
    }
}

void History::add(const events::OutOfMemory& error) {
    reach(error.time_ns);
    if (out_of_memory_errors++ == 0) first_out_of_memory = error;
}

void History::add(const events::End& event) {
    reach(event.time_ns);
    end = event;
}

uint64_t History::unseen_bytes(uint64_t from_ns) const {
    constexpr double kSamplerTolerance = 0.05;
    constexpr double kHelpersOwnBytes = 64 << 10;
    if (start.interval_bytes == 0 || from_ns >= first_collection_ns) return 0;  // -i 0 begins with a collection
    const auto jvm_bytes = static_cast<double>(last_gauges.allocated_bytes);
    const double gap_bytes = jvm_bytes - counted.bytes() - static_cast<double>(quality.lost_bytes);
    // Chance exceeds the upper bound in one recording of 40, and twice its distance in under one of 1,000.
    const double margin_bytes =
        static_cast<double>(counted.bounds({coarseness.interval_bytes()}).bytes.high) - counted.bytes();
    const double explained_bytes =
        margin_bytes + std::max(margin_bytes, kSamplerTolerance * jvm_bytes) + kHelpersOwnBytes;
    return gap_bytes > explained_bytes ? rounded(gap_bytes) : 0;
}

uint64_t History::hidden_bytes(uint64_t from_ns) const {
    constexpr double kLongDrawBytes = kIntervalsUnseen * kJvmIntervalBytes;
    constexpr double kLargestObjectsPerTlab = 4;
    if (start.interval_bytes == 0 || is_off_heap) return 0;
    // A collection retires the TLABs, and leaves the draws.
    if (last_gauges.allocated_bytes == 0 || from_ns >= first_collection_ns) {
        return std::min(start.interval_bytes, effective_interval_bytes()) < kJvmIntervalBytes ? rounded(kLongDrawBytes)
                                                                                              : 0;
    }
    const double gap_bytes =
        static_cast<double>(last_gauges.allocated_bytes) - counted.bytes() - static_cast<double>(quality.lost_bytes);
    // One thread's worth can go unnoticed in the noise. More has to show in the counter.
    const double one_thread_bytes =
        kLongDrawBytes + kLargestObjectsPerTlab * static_cast<double>(largest_in_tlab_bytes);
    const double evident_bytes = 2 * std::max(0.0, gap_bytes - counted.noise_bytes());
    return rounded(std::min(gap_bytes + counted.noise_bytes(), one_thread_bytes + evident_bytes));
}

uint64_t History::effective_interval_bytes() const {
    if (small.samples() == 0) return start.interval_bytes;
    // Without thinning, sizes and the helper's corrections move the mean weight by less than this.
    constexpr double kSame = 1.25;
    const double mean_bytes = small.bytes() / static_cast<double>(small.samples());
    const auto asked_bytes = static_cast<double>(start.interval_bytes);
    const bool is_as_asked = mean_bytes < kSame * asked_bytes && asked_bytes < kSame * mean_bytes;
    return is_as_asked ? start.interval_bytes : rounded(allocated.bytes() / static_cast<double>(allocated.samples()));
}

uint64_t History::growth(uint64_t Gauges::*gauge) const {
    return last_gauges.*gauge - std::min(first_gauges.*gauge, last_gauges.*gauge);
}

}  // namespace heapsnoop::analysis
