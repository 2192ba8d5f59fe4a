#include "jvmti-map/off_heap/tracker.h"

namespace helper::off_heap {
namespace {

constexpr uint64_t kReportPeriodNs = 200'000'000;

}  // namespace

void Tracker::Demand::add(const hs_request& held) {
    if (held.off_heap_interval_bytes == 0) return;
    interval_bytes = std::min(interval_bytes != 0 ? interval_bytes : UINT32_MAX, held.off_heap_interval_bytes);
    samples_per_second = std::max(samples_per_second, held.off_heap_samples_per_second);
    heap_start = held.heap_start;
    heap_end = held.heap_end;
}

bool Tracker::configure(const Demand& demand) {
    const bool is_wanted = demand.interval_bytes != 0;
    if (is_wanted) {
        heap_start = demand.heap_start;
        heap_end = demand.heap_end;
    }
    // Before the hooks run, since a thread that is in one can miss this, and -i 0 would then skip blocks.
    if (sampler.expect(demand.interval_bytes)) threads.forget_draws();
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
                                    .forced = can_count_frees,
                                    .start_ns = reported_ns_,
                                    .pause_ns = doubtful_bytes,
                                    .heap_used_bytes = net_bytes});
}

void Tracker::report_if_due(ChangeReporter& reporter) {
    if (!is_on_) return;
    const uint64_t now = now_ns();
    if (is_urgent.exchange(false) || now - reported_ns_ >= kReportPeriodNs) report(reporter);
    sampler.refill(now);
    redirection.update();
}

void Tracker::list(ChangeBatch& batch) {
    mallocs.list(batch);
    mappings.list(batch);
}

}  // namespace helper::off_heap
