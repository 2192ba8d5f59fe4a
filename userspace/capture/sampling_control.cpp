#include "capture/sampling_control.h"

#include <algorithm>
#include <random>

#include "capture/translator.h"

namespace heapsnoop::capture {

hs_notice SamplingControl::request(const Options& options, hs_stack_mode stacks, events::Liveness liveness,
                                   hs_request off_heap) {
    const bool live = liveness == events::Liveness::kTracked;
    renew_salt();
    volatile hs_jvm& settings = slot_.settings();
    settings.stack_mode = stacks == HS_STACKS_AUTO ? HS_STACKS_VERIFY : stacks;
    settings.virtual_stack_mode = settings.stack_mode;
    settings.stacks_per_wakeup = stacks_per_wakeup();
    settings.wants_live = live ? 1 : 0;
    settings.wants_native = options.native_frames ? 1 : 0;
    uint32_t wants = HS_WANT_SAMPLES | HS_WANT_JVMTI_STACKS | HS_WANT_VIRTUAL_JVMTI_STACKS;
    if (live) wants |= HS_WANT_LIVE;
    if (options.live == LiveTracking::kOn) wants |= HS_WANT_HANDLES;
    if (options.native_frames) wants |= HS_WANT_NATIVE;
    if (options.perf_map) wants |= HS_WANT_PERF_MAP;
    if (options.collect_at_end) wants |= HS_WANT_GC_AT_EXIT;
    request_ = off_heap;
    request_.action = HS_ACTION_HOLD;
    request_.wants = wants;
    request_.interval_bytes = options.interval_bytes;
    request_.max_watched = options.max_watched;
    request_.max_events_per_sample = options.on_budget ? kBudgetEventsPerSample : 0;
    return lease_.hold(request_, options.timeout);
}

void SamplingControl::enable(const Options& options, const target::Helper& helper) {
    constexpr uint64_t kFinestSteeredBytes = 1 << 10;
    constexpr uint64_t kRefinedSamplesPerSecond = 400, kMostRefinement = 8;
    slot_.settings().interval_bytes = options.interval_bytes;
    slot_.settings().off_heap_interval_bytes = request_.off_heap_interval_bytes;
    if (options.refines_when_slow) {
        rate_.emplace(kRefinedSamplesPerSecond, options.interval_bytes, Clock::now(),
                      options.interval_bytes / kMostRefinement, options.interval_bytes);
    }
    if (options.samples_per_second == 0) return;
    rate_.emplace(options.samples_per_second, options.interval_bytes, Clock::now(),
                  options.on_budget ? options.interval_bytes : kFinestSteeredBytes);
    if (options.cpu_share == 0 || (request_.wants & HS_WANT_LIVE) == 0) return;
    budget_.emplace(helper, options.cpu_share);
    // A survivor takes more room than a sample, and all of them together should take less.
    translator_.liveness().thinner().set_refinements_per_second(static_cast<double>(options.samples_per_second) / 2);
}

void SamplingControl::disable() {
    slot_.settings().interval_bytes = UINT64_MAX;
    if (request_.off_heap_interval_bytes != 0) slot_.settings().off_heap_interval_bytes = UINT64_MAX;
}

void SamplingControl::adjust() {
    slot_.settings().stacks_per_wakeup = stacks_per_wakeup();
    ask_for_what_was_lost();
    choose_stack_modes();
    steer_interval();
}

bool SamplingControl::set_max_watched(uint32_t count) {
    if (std::exchange(request_.max_watched, count) == count) return false;
    lease_.send(request_);
    return true;
}

void SamplingControl::renew_salt() {
    std::random_device source;
    slot_.settings().salt = uint64_t{source()} << 32 | source();
}

void SamplingControl::ask_for_what_was_lost() {
    constexpr std::chrono::milliseconds kResendPeriod(200);
    if (Clock::now() < resend_due_) return;
    const bool resend = translator_.take_wants_resend();
    const bool resync = translator_.take_wants_frames() || translator_.liveness().needs_resync();
    if (resend) renew_salt();
    if (resync) lease_.send({.action = HS_ACTION_RESYNC});
    if (resend || resync) resend_due_ = Clock::now() + kResendPeriod;
}

/// A JVM may allocate on only one kind of thread, so the other trial may never end.
bool SamplingControl::is_on_trial() const {
    const auto& trials = translator_.walker_trials();
    return trials && trials->platform.verdict() == WalkerTrial::Verdict::kOpen &&
           trials->virtual_threads.verdict() == WalkerTrial::Verdict::kOpen;
}

uint32_t SamplingControl::stacks_per_wakeup() const {
    constexpr uint32_t kNamedWithinAPause = 64;
    return translator_.unloading_seen() || is_on_trial() ? 1 : kNamedWithinAPause;
}

void SamplingControl::choose_stack_modes() {
    using enum WalkerTrial::Verdict;
    const auto& trials = translator_.walker_trials();
    if (!trials) return;
    const auto choose = [&](const WalkerTrial& trial, volatile uint32_t& setting, hs_want jvmti_stacks) {
        const hs_stack_mode mode = trial.verdict() == kDistrusted || trials->platform.verdict() == kDistrusted
                                       ? HS_STACKS_JVMTI
                                   : trial.verdict() == kOpen || translator_.loses_freed_code() ? HS_STACKS_VERIFY
                                                                                                : HS_STACKS_AUTO;
        if (setting == mode) return;
        setting = mode;
        request_.wants = mode == HS_STACKS_AUTO ? request_.wants & ~jvmti_stacks : request_.wants | jvmti_stacks;
        lease_.send(request_);
    };
    choose(trials->platform, slot_.settings().stack_mode, HS_WANT_JVMTI_STACKS);
    choose(trials->virtual_threads, slot_.settings().virtual_stack_mode, HS_WANT_VIRTUAL_JVMTI_STACKS);
}

/// The rate gives the stream's interval. A budget may allow a finer one for the samples, which are then thinned.
void SamplingControl::steer_interval() {
    if (!rate_) return;
    Thinner& thinner = translator_.liveness().thinner();
    const bool is_new = rate_->update(thinner.passed_samples(), Clock::now()).has_value();
    if (!is_new && !(budget_ && budget_->is_due(translator_.totals()))) return;
    double interval_bytes = rate_->interval_bytes();
    if (budget_) {
        thinner.set_interval(static_cast<uint32_t>(interval_bytes));
        interval_bytes = std::clamp(budget_->update(translator_.totals(), request_.interval_bytes),
                                    rate_->finest_bytes(), interval_bytes);
    }
    if (request_.interval_bytes == static_cast<uint32_t>(interval_bytes)) return;
    slot_.settings().interval_bytes = request_.interval_bytes = static_cast<uint32_t>(interval_bytes);
    lease_.send(request_);
}

}  // namespace heapsnoop::capture
