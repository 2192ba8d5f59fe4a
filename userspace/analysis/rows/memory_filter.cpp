#include "analysis/rows/memory_filter.h"

#include <algorithm>

#include "analysis/history.h"
#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

constexpr uint64_t kCleanersNs = 100'000'000;  // as long as --gc waits for them
constexpr uint64_t kForcedRoundsNs = 1'000'000'000;

bool is_on_heap(const events::Sample& sample) { return sample.memory == events::Memory::kJavaHeap; }
bool is_on_heap(const events::AnyOf<events::Survivor, events::Departed> auto& object) {
    return is_on_heap(object.sample);
}
bool is_on_heap(const events::AnyOf<events::OffHeapFree, events::OffHeapTotal> auto& /*event*/) { return false; }

uint64_t end_of(const events::Collection& collection) { return collection.start_ns + collection.pause_ns; }

}  // namespace

void require_off_heap_samples(const events::Start& start) {
    if (start.off_heap_interval_bytes != 0) return;
    throw UsageError("this recording has sampled only the Java heap; record with --off-heap, or leave that option out");
}

void HeapFilter::accept(const events::Event& event) {
    if (const auto* start = std::get_if<events::Start>(&event)) is_mixed_ = start->off_heap_interval_bytes != 0;
    const auto passes = [](const auto& one) {
        if constexpr (requires { is_on_heap(one); }) return is_on_heap(one);
        return true;
    };
    if (std::visit(passes, event)) sink_->accept(event);
}

void HeapFilter::accept_samples(std::span<const events::Sample> samples) {
    if (!is_mixed_) return sink_->accept_samples(samples);
    while (!samples.empty()) {
        const auto other = std::ranges::find_if_not(samples, [](const events::Sample& one) { return is_on_heap(one); });
        sink_->accept_samples({samples.begin(), other});
        samples = {other == samples.end() ? other : other + 1, samples.end()};
    }
}

void OffHeapFilter::accept(const events::Event& event) {
    std::visit([this](const auto& alternative) { pass(alternative); }, event);
}

void OffHeapFilter::pass(events::Start start) {
    require_off_heap_samples(start);
    start.interval_bytes = start.off_heap_interval_bytes;
    start.heap_max_bytes = 0;
    // A recording with --gc begins with a collection, which the first totals precede.
    counts_from_ns_ = start.segment_ns + kCleanersNs;
    sink_->accept(start);
}

void OffHeapFilter::pass(const events::AnyOf<events::Sample, events::Survivor, events::Departed> auto& block) {
    if (!is_on_heap(block)) sink_->accept(block);
}

void OffHeapFilter::pass(events::Gauges gauges) {
    gauges.allocated_bytes = gauges.heap_used_bytes = gauges.heap_committed_bytes = 0;
    sink_->accept(gauges);
}

void OffHeapFilter::pass(const events::Collection& collection) {
    if (collection.old_horizon_ns == 0) return;
    // Without totals nothing takes them away.
    if (unsettled_.size() > 64) unsettled_.pop_back();
    unsettled_.push_back(collection);
    if (!collection.forced) return;
    if (collection.start_ns > forced_until_ns_) counts_from_ns_ = end_of(collection) + kCleanersNs;
    forced_until_ns_ = end_of(collection) + kForcedRoundsNs;
}

void OffHeapFilter::pass(const events::OffHeapTotal& total) {
    for (; !unsettled_.empty() && end_of(unsettled_.front()) + kCleanersNs <= total.time_ns; unsettled_.pop_front())
        settled_horizon_ns_ = std::max(settled_horizon_ns_, unsettled_.front().old_horizon_ns);
    sink_->accept(events::Collection{.kind = events::CollectionKind::kPause,
                                     .start_ns = total.time_ns,
                                     .young_horizon_ns = total.time_ns,
                                     .old_horizon_ns = settled_horizon_ns_,
                                     .forced = total.time_ns <= forced_until_ns_,
                                     .heap_used_bytes = total.bytes == 0                   ? kTotalIsLost
                                                        : total.time_ns >= counts_from_ns_ ? total.bytes
                                                                                           : 0});
}

}  // namespace heapsnoop::analysis
