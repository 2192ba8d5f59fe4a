#include "cli/tracing.h"

#include <algorithm>

#include "capture/joined_recording.h"
#include "cli/running_recording.h"
#include "render/labels.h"
#include "target/privileges.h"
#include "util/signals/signal_watchdog.h"
#include "util/text.h"

namespace heapsnoop::cli {

Tracing::Tracing(const target::Jvm& jvm, const CaptureOptions& options, events::Sink& sink,
                 std::function<void()> on_abort)
    : programs_(options.ring_bytes),
      session_(programs_, jvm, options.checked(), sink),
      deadline_(options.deadline()),
      last_words_(std::move(on_abort)) {
    if (!session_.has_joined()) return;
    const capture::JoinedRecording& daemon = *options.session.predecessor;
    fmt::print(stderr, "starting from the {} that the daemon follows; --no-join starts afresh\n",
               render::plural(daemon.ledger.size(), "live sample"));
}

bool Tracing::step(std::vector<int> fds) {
    fds.push_back(signals_.fd());
    if (!ended()) std::ranges::copy(session_.fds(), std::back_inserter(fds));
    wait_and_drain(programs_, std::move(fds), deadline_);
    session_.service();
    interrupted_ |= signals_.take().has_value();
    return !interrupted_ && Clock::now() < deadline_;
}

void Tracing::run(const std::function<void()>& after_step) {
    while (step() && !ended()) after_step();
}

bool Tracing::collect() {
    const SignalWatchdog impatience(signals_, interrupted_, last_words_);
    return !ended() && session_.collect();
}

bool Tracing::stop() {
    const SignalWatchdog impatience(signals_, interrupted_, last_words_);
    const bool is_early = interrupted_ || Clock::now() < deadline_;
    return session_.stop(is_early ? events::Ending::kInterrupted : events::Ending::kDuration);
}

void add_no_join(Command& command, bool& is_refused) {
    command.flag("--no-join", is_refused, "Do not start from the live objects that a daemon has seen in this JVM");
}

void join_daemon(const target::Jvm& jvm, CaptureOptions& options) try {
    // Estimates would spoil exact counts.
    if (options.no_live || options.session.interval_bytes == HS_EVERY_OBJECT) return;
    const auto recording = RunningRecording::find(jvm, RunningRecording::Writers::kDaemons);
    if (!recording) return;
    const auto predecessor = std::make_shared<capture::JoinedRecording>();
    recording->replay(*predecessor);
    options.session.predecessor = predecessor;
} catch (const Error& error) {
    fmt::print(stderr, "starting without the daemon's live objects: {}\n", printable(error.what()));
}

target::Jvm traceable_jvm(const std::string& pid_or_name) {
    target::require_tracing_privileges();
    return target::Jvm(target::find_jvm(pid_or_name));
}

void wait_and_drain(capture::BpfPrograms& programs, std::vector<int> fds, Clock::time_point deadline) {
    fds.push_back(programs.wakeup_fd());
    wait_readable(fds, std::min(deadline, Clock::now() + programs.poll_period()));
    programs.drain();
}

}  // namespace heapsnoop::cli
