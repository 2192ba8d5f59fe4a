#include "tracing/tracer.h"

#include "capture/joined_recording.h"
#include "render/labels.h"
#include "render/notes/limits.h"
#include "target/privileges.h"
#include "tracing/loop.h"
#include "tracing/running_recording.h"
#include "util/log.h"
#include "util/signals/signal_watchdog.h"

namespace heapsnoop::tracing {
namespace {

capture::Options with_daemons_recording(const target::Jvm& jvm, capture::Options options) try {
    // Estimates would spoil exact counts.
    if (options.live == capture::LiveTracking::kOff || options.interval_bytes == HS_EVERY_OBJECT) return options;
    const auto recording = RunningRecording::find(jvm.process(), RunningRecording::Writers::kDaemons);
    if (!recording) return options;
    const auto joined = std::make_shared<capture::JoinedRecording>();
    recording->replay(*joined);
    options.joined = joined;
    return options;
} catch (const Error& error) {
    log_line("starting without the daemon's live objects: {}", error.what());
    return options;
}

}  // namespace

Tracer::Tracer(const target::Jvm& jvm, const Settings& settings, events::Sink& sink, std::function<void()> on_abort)
    : options_(settings.joins_daemon ? with_daemons_recording(jvm, settings.session) : settings.session),
      programs_(settings.ring_bytes),
      search_(jvm, settings.search, sink),
      session_(programs_, jvm, options_, search_),
      deadline_(settings.deadline()),
      on_abort_(std::move(on_abort)) {
    warn_of_limits(session_, settings);
    if (options_.collect_at_end) measure_heap(settings);
    search_.service(session_);
    if (!session_.has_joined()) return;
    fmt::print(stderr, "starting from the {} that the daemon follows; --no-join starts afresh\n",
               render::plural(options_.joined->state.size(), "live sample"));
}

/// What the heap holds at the start tells growth from turnover. What has died by two thirds of the time tells a queue
/// that falls behind from a window or a batch.
void Tracer::measure_heap(const Settings& settings) {
    constexpr std::chrono::seconds kLeastForInterim(10);
    const SignalWatchdog watchdog(signals_, interrupted_, on_abort_);
    if (ended() || !session_.collect_until_released()) return;
    deadline_ = settings.deadline();
    if (settings.duration && *settings.duration >= kLeastForInterim) interim_due_ = deadline_ - *settings.duration / 3;
}

bool Tracer::step(std::vector<int> fds) {
    if (Clock::now() >= interim_due_) {
        interim_due_ = Clock::time_point::max();
        session_.request_collection();
    }
    fds.insert(fds.end(), {signals_.fd(), search_.fd()});
    tracing::step(programs_, std::span(&session_, 1), {std::move(fds), deadline_});
    search_.service(session_);
    interrupted_ |= signals_.take().has_value();
    return !interrupted_ && Clock::now() < deadline_;
}

void Tracer::run(const std::function<void()>& after_step) {
    while (step() && !ended()) after_step();
}

bool Tracer::collect() {
    const SignalWatchdog watchdog(signals_, interrupted_, on_abort_);
    return !ended() && session_.collect();
}

bool Tracer::stop() {
    const SignalWatchdog watchdog(signals_, interrupted_, on_abort_);
    const bool is_early = interrupted_ || Clock::now() < deadline_;
    search_.finish(session_);
    return session_.stop(is_early ? events::Ending::kInterrupted : events::Ending::kDuration);
}

void warn_of_limits(const capture::Session& session, const Settings& settings) {
    for (const std::string& limit : render::foreseen_limits(session.start_event(), settings.session.collect_at_end))
        log_line("warning: {}", limit);
}

target::Jvm traceable_jvm(const std::string& pid_or_name) {
    target::require_tracing_privileges();
    return target::Jvm(target::find_jvm(pid_or_name));
}

}  // namespace heapsnoop::tracing
