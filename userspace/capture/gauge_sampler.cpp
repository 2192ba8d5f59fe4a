#include "capture/gauge_sampler.h"

#include <array>

#include "hotspot/java_threads.h"

namespace heapsnoop::capture {
namespace {

constexpr std::array kSegmentCounts{&events::Quality::walked_stacks,    &events::Quality::jvmti_stacks,
                                    &events::Quality::failed_stacks,    &events::Quality::verified_stacks,
                                    &events::Quality::differing_stacks, &events::Quality::thinned_samples,
                                    &events::Quality::lost_samples,     &events::Quality::lost_bytes};

}  // namespace

uint64_t GaugeSampler::count_threads_bytes() {
    constexpr int kRestPerCount = 1000;  // for a thousandth of a core
    const Clock::time_point start = Clock::now();
    if (start < count_due_ || !layouts_.threads || !layouts_.thread_counters) return 0;
    const uint64_t bytes = hotspot::sum_allocated_bytes(jvm_.process(), *layouts_.threads, *layouts_.thread_counters);
    if (on_budget_)
        count_due_ = start + std::min<Clock::duration>((Clock::now() - start) * kRestPerCount, std::chrono::minutes(1));
    return bytes;
}

void GaugeSampler::take(uint64_t time_ns, events::Quality quality, events::Sink& sink) {
    const hs_state state = helper_.state();
    events::Gauges gauges = jvm_.gauges(state.heap_committed_bytes);
    gauges.time_ns = time_ns;
    if (layouts_.threads) gauges.threads = jvm_.process().get<uint32_t>(layouts_.threads->count).value_or(0);
    gauges.heap_used_bytes = state.heap_used_bytes;
    gauges.heap_committed_bytes = state.heap_committed_bytes;
    if (const uint64_t threads_bytes = count_threads_bytes(); threads_bytes != 0) {
        const uint64_t allocated_bytes = state.ended_threads_bytes + threads_bytes;
        if (!allocated_before_bytes_) allocated_before_bytes_ = allocated_bytes;
        gauges.allocated_bytes = allocated_bytes - std::min(allocated_bytes, *allocated_before_bytes_);
    }
    memory_.fill(gauges);
    sink.accept(last_gauges_ = gauges);

    for (const auto count : kSegmentCounts) quality.*count -= earlier_quality_.*count;
    if (quality != last_quality_) sink.accept(last_quality_ = quality);
}

void GaugeSampler::begin_segment(events::Sink& sink) {
    if (allocated_before_bytes_) *allocated_before_bytes_ += std::exchange(last_gauges_.allocated_bytes, 0);
    sink.accept(last_gauges_);
    for (const auto count : kSegmentCounts) earlier_quality_.*count += std::exchange(last_quality_.*count, 0);
    if (last_quality_ != events::Quality{}) sink.accept(last_quality_);
}

}  // namespace heapsnoop::capture
